import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseSpan } from "../dist/drama/annotations/times.js";
import { checkDrama, estimateFetch } from "../dist/index.js";
import { annotation, clock, csv, smallGraph } from "./support/annotations.js";
import { PYTHON } from "./support/programs.js";
import { numberedVideo } from "./support/videos.js";
import { cli, workspace } from "./support/workspace.js";

const OPEN = { q_type: "OE", candidates: null, answer: "The guard, in his pocket." };
const SUMMARY = { ...OPEN, q_type: "summary", task_type: "caption", stage: "SFT" };
const test = (number, fields) =>
  annotation(number, {
    qid: `test_${number}`,
    video_id: `test_video_${number}`,
    stage: "test",
    thinking: null,
    ...fields,
  });
const TRAIN = [annotation(0), annotation(1, OPEN), annotation(70, { ...SUMMARY, caption: "玛拉打了西奥。" })];
const CLEAN = [...TRAIN, test(3, { url: "https://youtu.be/zzzzzzzzzzz" })];
const graphsOf = (rows) => Object.fromEntries(rows.map(({ video_id }) => [video_id, smallGraph()]));

it("describes a repository's splits, and finds its graphs", async () => {
  const { write, root } = workspace();
  write("data/train.jsonl", TRAIN);
  write("data/test.jsonl", CLEAN.slice(3));
  write("gt_graphs.json", JSON.stringify(graphsOf(TRAIN)));
  const { code, stdout } = await cli(["drama", "check", root]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/Rows +3 +1 +32,361 +2,075/)]);
  const { splits, notes } = await checkDrama({ input: root });
  expect(notes).toEqual([]);
  expect(splits.train).toEqual({
    rows: 3,
    clips: 3,
    chinese_clips: 1,
    graphs: 3,
    uploads: 1,
    hours: 0.0542,
    by_q_type: { MC: 1, OE: 1, summary: 1 },
    by_stage: { "SFT+RL": 2, SFT: 1 },
    by_answer: { B: 1 },
  });
  expect((await checkDrama({ input: root, split: "test" })).rows.read).toBe(1);
});

it("reports every fault of every row", async () => {
  const { write } = workspace();
  const cases = [
    [annotation(0)],
    [annotation(1, { answer: "E" }), "answer_not_an_option"],
    [annotation(2, { answer: "B. Mara, the heiress" }), "answer_not_an_option"],
    [annotation(3, { candidates: null }), "bad_options"],
    [annotation(4, { candidates: ["A. x", "C. y", "D. z"] }), "bad_options"],
    [annotation(30, { candidates: "A. x\nB. y\nD. z" }), "bad_options"],
    [annotation(31, { candidates: "A. x; B. y; D. z" }), "bad_options"],
    [annotation(32, { candidates: "A. Mara, B. J.'s wife\nB. Theo", answer: "Theo" })],
    [annotation(5, { end_time: "00:00:01", url: "--exec=x" }), "bad_url", "bad_times"],
    [annotation(6, { start_time: "00:61:00" }), "bad_times"],
    [annotation(7, { start_time: -3 }), "bad_times"],
    [annotation(8, { qid: "train_0", stage: "pretrain" }), "duplicate_qid", "bad_stage"],
    [annotation(9, { video_id: "video_00000" }), "clip_conflict"],
    [annotation(10, { video_id: "../x", caption: " " }), "bad_video_id", "no_caption"],
    [annotation(11, { thinking: null }), "no_thinking"],
    [test(0, { video_id: "video_00000" }), "clip_in_two_splits"],
    [test(12, { start_time: 70, end_time: 80 }), "clip_in_two_splits"],
    [test(13, { start_time: 0, end_time: 65, url: "https://example.com/other" })],
    [test(40)],
    [annotation(20), "no_graph"],
    [annotation(21), "bad_graph"],
    [annotation(22), "bad_graph"],
    [annotation(23), "bad_graph"],
  ];
  const graphs = {
    ...graphsOf(cases.map(([row]) => row)),
    video_00020: undefined,
    video_00021: {},
    video_00022: { ...smallGraph(), edges: [{ source: "C1", relation: "AGENT_OF", target: "E9" }] },
    video_00023: "{not json",
  };
  const input = write("rows.jsonl", `${cases.map(([row]) => JSON.stringify(row)).join("\n")}\n{"qid": broken\n`);
  const { code, stdout } = await cli([
    "drama",
    "check",
    input,
    "--graphs",
    write("g.json", JSON.stringify(graphs)),
    "--json",
  ]);
  const { faults, rows } = JSON.parse(stdout);
  const expected = cases.flatMap(([, ...causes], at) => causes.map((cause) => [at + 1, cause]));
  expect(faults.map(({ line, cause }) => [line, cause])).toEqual([...expected, [24, "bad_json"]]);
  expect([code, rows]).toEqual([1, { read: 24, valid: 4, faulty: 20 }]);
});

it("tells minutes and seconds that a spreadsheet saved as hours and minutes", async () => {
  const rows = [annotation(0, { start_time: "1:05:00", end_time: "2:10:00" }), annotation(1, { end_time: "2:10:00" })];
  const input = workspace().write("sheet.csv", csv(rows));
  expect((await checkDrama({ input })).faults).toMatchObject([
    { row: 1, cause: "bad_times", message: expect.stringContaining("00:01:05 to 00:02:10") },
  ]);
  expect((await estimateFetch({ input })).clips).toMatchObject({ unusable: 1 });
});

const twelveHour = (seconds) => `${Math.floor(seconds / 3600) % 12 || 12}${clock(seconds).slice(2)}`;
const SPELLINGS = {
  "no leading zero": (seconds) => clock(seconds).replace(/^0/, ""),
  "minutes and seconds": (seconds) => `${Math.floor(seconds / 60)}:${clock(seconds).slice(6)}`,
  "decimal comma": (seconds) => `${clock(seconds)},000`,
  seconds: (seconds) => seconds,
  "seconds with a comma": (seconds) => `${seconds},00`,
  "twelve hours": (seconds) => `${twelveHour(seconds)}\u202fAM`,
  "twelve hours in Chinese": (seconds) => `上午 ${twelveHour(seconds)}`,
  "Excel's day zero": (seconds) => `1899-12-30 ${clock(seconds)}`,
  "a date and twelve hours": (seconds) => `1/0/1900 ${twelveHour(seconds)} AM`,
  "ISO time": (seconds) => `1970-01-01T${clock(seconds)}.000Z`,
  "pandas' duration": (seconds) => `0 days ${clock(seconds)}`,
  "ISO duration": (seconds) => clock(seconds).replace(/(..):(..):(..)/, "PT$1H$2M$3S"),
  units: (seconds) => `${Math.floor(seconds / 60)}m ${seconds % 60}s`,
  dots: (seconds) => clock(seconds).replaceAll(":", "."),
  "wide colons": (seconds) => clock(seconds).replaceAll(":", "："),
  "share of a day": (seconds) => seconds / 86_400,
  "share of a day, as shown": (seconds) => (seconds / 86_400).toFixed(9).replace(".", ","),
  "share of a day, scientific": (seconds) => (seconds / 86_400).toExponential(5).toUpperCase(),
};

it("reads any span the same in every spelling, and never throws but for a row", () => {
  const spans = fc.tuple(
    fc.nat(18_000),
    fc.integer({ min: 1, max: 600 }),
    fc.constantFrom(...Object.values(SPELLINGS)),
  );
  fc.assert(
    fc.property(spans, ([start, length, spell]) => {
      expect(parseSpan(spell(start), spell(start + length))).toEqual({ start, end: start + length });
    }),
    { numRuns: 2000 },
  );
  fc.assert(
    fc.property(fc.oneof(fc.stringMatching(/^[\d:., APMTeh-]{0,12}$/), fc.jsonValue()), (value) => {
      try {
        expect(parseSpan(0, value).end).toBeGreaterThan(0);
      } catch (error) {
        expect(error.fault?.cause).toBe("bad_times");
      }
    }),
    { numRuns: 2000 },
  );
});

it("reads a share of a day beside a clock time", () => {
  expect([parseSpan("00:00:00", "0.000694444"), parseSpan(0.000694444, "2:00"), parseSpan("0.04", "5")]).toEqual([
    { start: 0, end: 60 },
    { start: 60, end: 120 },
    { start: 0.04, end: 5 },
  ]);
});

it.each([
  ["0.0008", "0.0015", /too few digits/],
  ["0.02", "0.10", /too few digits/],
  ["12:01 AM", "12:02 AM", /Write HH:MM:SS/],
  ["1,234", "1,300", /Write HH:MM:SS/],
])("refuses %s to %s, which could be misread", (start, end, reason) => {
  expect(() => parseSpan(start, end)).toThrow(reason);
});

const LISTS = [
  (options) => options,
  (options) => options.join("\n"),
  (options) => options.join("; "),
  (options) => options.join(" / "),
  (options) => options.map((text) => text[0].toLowerCase() + text.slice(1)).join("\n"),
  (options) => options.join(" | "),
  (options) => `[${options.map((text) => (text.includes("'") ? `"${text}"` : `'${text}'`)).join(", ")}]`,
  (options) => `[${options.map((text) => (text.includes("'") ? `"${text}"` : `'${text}'`)).join("\n ")}]`,
];

it("reads a spreadsheet's copy as it does the clean file", async () => {
  const { write } = workspace();
  const clean = await checkDrama({ input: write("clean.jsonl", CLEAN) });
  expect(clean.rows.valid).toBe(4);
  for (const [index, [name, spell]] of Object.entries(SPELLINGS).entries()) {
    const respelt = (time) => spell(Date.parse(`1970-01-01T${time}Z`) / 1000);
    const rows = CLEAN.map(({ video_id, start_time, end_time, ...row }) => ({
      ...row,
      candidates: row.candidates ? LISTS[index % LISTS.length](row.candidates) : ["", "None", "nan", "[]"][index % 4],
      answer: row.candidates ? ["b", "B.", "B. Theo's guard", "Theo's guard"][index % 4] : row.answer,
      q_type: row.q_type.toLowerCase(),
      stage: row.stage.toLowerCase().replace("+", " + "),
      "Video ID": video_id,
      "Start Time": respelt(start_time),
      "END-TIME": respelt(end_time),
    }));
    const input = write("sheet.csv", `\uFEFFM-Drama\r\n\r\n${csv(rows, ",;\t"[index % 3])}\r\n`);
    expect(await checkDrama({ input }), name).toEqual(clean);
  }
});

it("reads times that pyarrow has typed", { tags: "python" }, async () => {
  const { write, path } = workspace();
  const input = write("clean.jsonl", CLEAN);
  const script = `
import json, sys, pyarrow as pa, pyarrow.parquet as pq
rows = [json.loads(line) for line in open(sys.argv[1])]
kinds = [(pa.time32("s"), 1), (pa.time32("ms"), 10**3), (pa.time64("us"), 10**6), (pa.time64("ns"), 10**9), (pa.timestamp("us"), 10**6), (pa.int64(), 1)]
for at, (kind, scale) in enumerate(kinds):
    table = pa.Table.from_pylist(rows)
    for name in ("start_time", "end_time"):
        values = [scale * sum(int(part) * unit for part, unit in zip(row[name].split(":"), (3600, 60, 1))) for row in rows]
        table = table.set_column(table.column_names.index(name), name, pa.array(values, kind))
    pq.write_table(table, f"{sys.argv[2]}{at}.parquet")`;
  execFileSync(PYTHON, ["-c", script, input, path("typed")]);
  const clean = await checkDrama({ input });
  for (const at of [0, 1, 2, 3, 4, 5])
    expect(await checkDrama({ input: path(`typed${at}.parquet`) }), String(at)).toEqual(clean);
});

describe("with --clips", { tags: "video" }, () => {
  it("tells a missing, a short, a cut-off and a damaged file from a good one", async () => {
    const { write, path } = workspace();
    const good = readFileSync(numberedVideo(path("made.mp4"), { seconds: 6, args: ["-an", "-movflags", "faststart"] }));
    const damaged = Buffer.from(good).fill(255, good.length - 900, good.length - 600);
    const files = [good, good, good.subarray(0, good.length - 800), damaged, "<html>"];
    for (const [number, bytes] of files.entries()) write(`clips/video_0000${number}.mp4`, bytes);
    const rows = [6, 9, 6, 6, 6, 6].map((end_time, number) => annotation(number, { start_time: 0, end_time }));
    const { faults, clip_files } = await checkDrama({ input: write("rows.jsonl", rows), clips: path("clips") });
    expect(faults.map(({ cause }) => cause)).toEqual([
      "wrong_length",
      "bad_video",
      "bad_video",
      "bad_video",
      "no_clip",
    ]);
    expect(clip_files).toEqual({ checked: 6, good: 1 });
  });
});
