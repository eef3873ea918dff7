// Files: record framing, encodings, CSV sniffing, dataset cards, and the files that commands write and read back.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { parquetWriteBuffer } from "hyparquet-writer";
import { jsonRecords } from "../../../dist/datasets/json-records.js";
import { readRows } from "../../../dist/datasets/read-rows.js";
import { reviewsByKey } from "../../../dist/datasets/review/decisions.js";
import { readDecisions } from "../../../dist/datasets/review/review-file.js";
import { selectFiles } from "../../../dist/datasets/select-files.js";
import { Fingerprints } from "../../../dist/drama/clips/folder/fingerprints-file.js";
import { bestRepairs, readRepairs } from "../../../dist/drama/clips/folder/repairs-file.js";
import { readGraphs } from "../../../dist/drama/graph/graph-files.js";
import { readScoreInput } from "../../../dist/drama/graph/score/read-input.js";
import { readPredictions } from "../../../dist/drama/saga/eval/read-predictions.js";
import { readRun } from "../../../dist/evaluation/compare/read-run.js";
import { LineCursor } from "../../../dist/viewer/table/line-cursor.js";
import { annotation, csv, smallGraph } from "../../../test/support/annotations.js";
import { all, fileWith, wordsInFiles, wordsInFoldersOf } from "../corpus.js";

const rows = [annotation(1), annotation(2)];
const jsonl = rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const columnData = Object.entries({ video_id: ["v1", "v1"], end: [1, null] }).map(([name, data]) => ({ name, data }));
const parquet = Buffer.from(parquetWriteBuffer({ columnData }));
const options = { encoding: "utf-8", expected: ["video_id", "question", "answer"] };
const records = (name, content) => all(readRows([fileWith(name, content)], options));
const causes = (found) => found.map(({ fault }) => fault?.cause);

const verdicts = { correct: 1, wrong: 0, unparsed: 0, graded: 0, ungraded: 0, failed: 0 };
const fingerprint = {
  aspect: 1.78,
  box: [0, 0, 1, 1],
  first: 3,
  last: 9,
  samples: Buffer.alloc(128).toString("base64"),
};
const cut = { url: "https://example.invalid/a", start: 1, end: 2 };
const report = { format_version: 1, job: "memento eval", status: "done", model: null, settings: {}, departures: [] };
fileWith("report.json", JSON.stringify(report));

/** Each file's name, one row of it, and its reader. */
const STORED = {
  "fingerprints.jsonl": [{ video_id: "v1", ...cut, fingerprint }, () => Fingerprints.read(".")],
  "repairs.jsonl": [
    { video_id: "v1", status: "Sure", source: "a.mp4", start: "1:05", original: cut },
    async () => bestRepairs(await readRepairs(".")),
  ],
  "recapkit-review.jsonl": [
    { id: "1", at: "2026", kind: "trace", key: "k", row_id: "r", action: "edit", edits: { memento_1: "a" } },
    async () => reviewsByKey(await readDecisions("."), "trace"),
  ],
  "items.jsonl": [
    { id: "a", key: "k", cluster: "c", type: "math", question: "q", gold: "1", scores: { accuracy: 1 }, verdicts },
    () => readRun("."),
  ],
};

const asFile = (name, read) => (row) => read(fileWith(name, textOf(row)));
/** Nesting too deep to write again is as good a fault as any other. */
function textOf(row) {
  try {
    return JSON.stringify(row);
  } catch {
    return `{"a":${"[".repeat(9999)}`;
  }
}

export const parsers = [
  {
    name: "JSON records",
    longest: 100_000,
    tokens: wordsInFiles("dist/datasets/json-records.js"),
    seeds: [jsonl, JSON.stringify({ data: rows }, null, 1), '// note\n[\n{a: \'b\', "c": [NaN],},\n{"d": "\\\\"}\n]'],
    async run(text) {
      const cutAt = text.length >> 1;
      const [whole, halves] = [
        await all(jsonRecords([text])),
        await all(jsonRecords([text.slice(0, cutAt), text.slice(cutAt)])),
      ];
      assert.deepEqual(halves, whole, "the records depend on where a chunk ends");
      const found = await records("rows.json", text);
      const cursor = new LineCursor("rows.json");
      for (const { place } of found.slice(0, 50)) if (place.line) cursor.objectAt(place.line);
      cursor.close();
      return causes(found);
    },
  },
  {
    // csv-parse builds an error for each ragged line, which is linear but takes 50 µs. Any bytes can reach it.
    longest: 60_000,
    name: "CSV and sniffing",
    tokens: wordsInFiles("dist/datasets/csv-records.js", "dist/datasets/file-records.js"),
    seeds: [csv(rows), `A title\n\n${csv(rows, ";")}`, "video_id\tquestion\nv1\tWho?", `# a\n\`\`\`\n${jsonl}`],
    run: async (text) => causes(await records("rows", text)),
  },
  {
    name: "gzip and encodings",
    longest: 60_000,
    seeds: [gzipSync(jsonl), Buffer.from(`\ufeff${csv(rows)}`, "utf16le")].map((bytes) => bytes.toString("latin1")),
    run: async (text) => causes(await records("bytes", Buffer.from(text, "latin1"))),
  },
  {
    name: "Parquet",
    seeds: [parquet.toString("latin1")],
    keepsLength: true,
    tokens: ["\0", "\x01", "\x15", "\xff"],
    run: async (bytes) => causes(await records("rows.parquet", Buffer.from(bytes, "latin1"))),
  },
  {
    name: "dataset cards",
    longest: 50_000,
    tokens: [...wordsInFiles("dist/datasets/select-files.js"), "&a ", "*a", "- ", "  ", "**/", "{a,b}"],
    seeds: [
      "---\nconfigs:\n- config_name: default\n  data_dir: data\n  data_files:\n  - split: train\n    path: train-*\n---\n# A",
    ],
    run: (card) => selectFiles("a", ["data/train-0.parquet", "data/test-0.parquet"], card, {}),
  },
  {
    name: "stored rows",
    json: true,
    tokens: [
      ...wordsInFiles("dist/datasets/review/decisions.js"),
      ...wordsInFoldersOf("dist/drama/clips/folder/repairs-file.js"),
    ],
    seeds: Object.entries(STORED).map(([name, [row]]) => ({ [name]: { format_version: 1, ...row } })),
    run(files) {
      const name = Object.keys(STORED).find((each) => each in files);
      return name && asFile(name, STORED[name][1])(files[name]);
    },
  },
  {
    name: "predictions",
    json: true,
    tokens: wordsInFiles("dist/drama/saga/eval/read-predictions.js"),
    seeds: [
      {
        vid: "v1",
        qid: "q1",
        question: "Who? Options: [A. Mara; B. Theo]",
        gt: "B",
        pred: "B",
        reviewer: "a",
        response: "yes",
      },
      { ...rows[0], pred: null, failure: { cause: "no_clip", message: "a" }, usage: { prompt_tokens: 1 } },
    ],
    run: asFile("predictions.jsonl", (source) => readPredictions([source], options)),
  },
  {
    name: "graph files",
    json: true,
    tokens: wordsInFiles("dist/drama/graph/graph-files.js"),
    seeds: [
      { v1: smallGraph() },
      { video_id: "v1", graph: { ...smallGraph(), made_by: { format_version: 1 } } },
      { caption: "A." },
    ],
    run: (row) =>
      asFile("graphs.json", async ({ name }) => [
        (await readGraphs([name], options)).size,
        await asFile("side.txt", (side) => readScoreInput(side.name, options))(row),
      ])(row),
  },
];
