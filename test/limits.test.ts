// The refusals that no other test meets. bench/limits.js measures them all.
import { describe, expect, test } from "vitest";
import { Inputs } from "../bench/limits/inputs.js";
import { csvRecords } from "../dist/datasets/csv-records.js";
import { checkGraph } from "../dist/drama/graph/schema.js";
import { readScoreInput } from "../dist/drama/graph/score/read-input.js";
import { parseVideo } from "../dist/drama/video/probe.js";
import { readSubtitles } from "../dist/drama/video/subtitles.js";
import { readCandidates } from "../dist/evaluation/answers/candidates.js";
import { parseBody } from "../dist/http/json-body.js";
import { buildMementos, serveViewer } from "../dist/index.js";
import { chatRequest } from "../dist/memento/decode/server/schemas.js";
import { readProblem } from "../dist/memento/eval/problem.js";
import { readShape } from "../dist/memento/kv/read-shape.js";
import { findOutputs } from "../dist/memento/traces/find-outputs.js";
import { workspace } from "./support/workspace.js";

const inputs = () => new Inputs(workspace().root);
const many = <Item>(count: number, item: Item): Item[] => new Array(count).fill(item);
const probe = (fields: object) => {
  const streams = [{ index: 0, codec_type: "video", width: 64, height: 64, duration: 5, ...fields }];
  return parseVideo("a.mp4", JSON.stringify({ streams, format: {} }), async () => 5);
};

test.each<[string, number, (size: number) => unknown, string]>([
  ["responses in a row", 1024, (size) => findOutputs({ responses: many(size, "a") }, {}), "over 1024 responses"],
  ["options", 10, (size) => readCandidates(many(size, "a")), "limit is 10"],
  ["characters of a problem", 4e6, (size) => readProblem({ problem: "a".repeat(size), answer: 1 }, {}), "4,000,000"],
  [
    "characters of a gold answer",
    1000,
    (size) => readProblem({ problem: "a", answer: "a".repeat(size) }, {}),
    "is long",
  ],
  ["edges", 4000, (size) => checkGraph({ edges: many(size, { source: 1 }) }, "given"), "limit is 4000"],
  ["characters of a node", 4000, (size) => checkGraph({ nodes: [{ name: "a".repeat(size) }] }, "given"), "over 4000"],
  ["seconds of video", 86_400, (duration) => probe({ duration }), "limit is 24"],
  ["pixels a side", 8192, (side) => probe({ width: side, height: side }), "limit is 8192"],
  ["levels of a body", 200, (size) => parseBody(Buffer.from("[".repeat(size) + "]".repeat(size))), "nested"],
  [
    "texts in a body's list",
    65_536,
    (size) => parseBody(Buffer.from(JSON.stringify({ a: many(size, '"[{') }))),
    "one list",
  ],
  ["messages", 10_000, (size) => chatRequest.parse({ messages: many(size, { role: "user" }) }), "10000"],
  ["stop strings", 64, (size) => chatRequest.parse({ messages: [{ role: "user" }], stop: many(size, "a") }), "64"],
])("%s: %d pass, and one more is refused", async (_, limit, read, refusal) => {
  await read(limit);
  await expect(async () => read(limit + 1)).rejects.toThrow(refusal);
});

test("a body of over ten million values is refused unparsed", () => {
  expect(() => parseBody(Buffer.alloc(10_000_001, ","))).toThrow("over 10000000 values");
});

test("a CSV record's empty cells are not kept without bound", async () => {
  const text = `a,b\n1,2${",".repeat(100_000)}\n`;
  const { value } = await csvRecords(text, [text], []).next();
  expect(value.fault.message).toMatch(/^20002 cells/);
});

describe("files", () => {
  test("a Parquet row group of over 2 GB", async () => {
    const files = inputs();
    const input = files.path(await files.parquet("a.parquet", 2 ** 31 + 1));
    await expect(buildMementos({ input, out: files.path("out") })).rejects.toThrow("over 2 GB");
  });

  test.each<[string, number, (path: string) => Promise<unknown>]>([
    ["a.txt", 17, (path) => readScoreInput(path, { encoding: "utf-8" })],
    ["config.json", 257, (path) => readShape(path, {})],
    ["a.srt", 51, (path) => readSubtitles({ path: path.replace(/srt$/, "mp4"), subtitles: [] }, { preferred: /en/ })],
  ])("%s of %d MB", async (name, megabytes, read) => {
    const files = inputs();
    await expect(read(files.path(files.sparse(name, megabytes)))).rejects.toThrow(/far too large|over 50 MB/);
  });

  test("over 500 outputs to view", async () => {
    const files = inputs();
    for (let at = 0; at <= 500; at++) files.write(`${at}/report.json`, '{"format_version": 1, "job": "memento build"}');
    await expect(serveViewer({ input: files.folder, port: 0 })).rejects.toThrow("over 500 outputs");
  });
});
