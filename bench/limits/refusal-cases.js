// Each limit of a command: its name, two sizes past it, their unit, the refusal, and the arguments that meet it.
import { annotation, smallGraph } from "../../test/support/annotations.js";
import { MB, times } from "./inputs.js";

const INDEX = new URL("../../dist/index.js", import.meta.url);
const TRACE = { problem: "Add.", response: "<think>It is 2.</think> 2", answer: "2" };
const MEMENTO = { problem: "Add.", blocks: ["It is 2."], block_summaries: ["2"], answer: "2" };

const build = (file) => ["memento", "build", file, "--out", "out"];
const evaluate = (file) => ["memento", "eval", file, "--out", "out"];
const check = (files, fields) => ["drama", "check", files.write("a.jsonl", [annotation(1, fields)])];
const shots = (file) => ["drama", "shots", file];
const SCRIPTED = [
  "--embedder",
  "paraphrase-multilingual-MiniLM-L12-v2",
  "--embedder-url",
  "MODELS_URL",
  "--classifier-url",
  "MODELS_URL",
];
const score = (file) => ["drama", "score", file, "A guard runs.", ...SCRIPTED];
const scoreGraph = (files, graph) => score(files.write("a.json", JSON.stringify({ ...smallGraph(), ...graph })));
/** `answerOf` equals 5 at any size, so a match within the limit shows that only the limit prevents one. */
const matching = (answerOf) => (files, size) => ({
  script: files.write(
    "match.mjs",
    `import { answersMatch } from "${INDEX}";
     const [within, past] = ${JSON.stringify([2, size].map((each) => `\\boxed{${answerOf(each)}}`))};
     if (await answersMatch("5", within)) console.log("answersMatch gives", await answersMatch("5", past));`,
  ),
});
const FALSE = /gives false/;

export const CASES = [
  [
    "Thinking of 4,000,000 characters",
    [4.1, 60],
    "million",
    /4,000,000/,
    (files, size) =>
      build(files.write("a.jsonl", [{ ...TRACE, response: `<think>${"a ".repeat(size * 5e5)}</think> 2` }])),
  ],
  [
    "A problem to evaluate, of 4,000,000 characters",
    [4.1, 60],
    "million",
    /4,000,000/,
    (files, size) => evaluate(files.write("a.jsonl", [{ ...TRACE, problem: "a ".repeat(size * 5e5) }])),
  ],
  [
    "A JSON record of 64 MB, gzipped",
    [65, 10_000],
    "MB",
    /over 64 MB/,
    (files, size) => build(files.bomb("a.jsonl.gz", '{"problem": "', "a", size, '"}')),
  ],
  [
    "A CSV record of 64 MB, gzipped",
    [65, 10_000],
    "MB",
    /over 64 MB/,
    (files, size) => build(files.bomb("a.csv.gz", "problem,response\n", "a", size)),
  ],
  [
    "The same, of empty cells",
    [10_000],
    "MB",
    /over 64 MB/,
    (files, size) => build(files.bomb("a.csv.gz", "problem,response\na", ",", size)),
  ],
  [
    "JSON nesting of 200",
    [201, 10_000_000],
    "levels",
    /200 levels/,
    (files, size) => build(files.write("a.jsonl", `${'{"a":'.repeat(size)}1${"}".repeat(size)}\n`)),
  ],
  [
    "A Parquet row group of 2 GB",
    [2.1, 1000],
    "GB",
    /over 2 GB/,
    async (files, size) => build(await files.parquet("a.parquet", Math.round(size * 1024) * MB)),
  ],
  [
    "29 lines above a CSV header",
    [30, 1_000_000],
    "lines",
    /No reasoning|cells under/,
    (files, size) =>
      build(
        files.write("a.csv", `${times(size, (at) => `Title ${at}\n`).join("")}problem,response\na,<think>b</think>c\n`),
      ),
  ],
  [
    "200 opening rows with no trace",
    [201, 1_000_000],
    "rows",
    /No reasoning/,
    (files, size) => build(files.write("a.jsonl", [...times(size, (id) => ({ id })), TRACE])),
  ],
  [
    "1,024 responses to a problem",
    [1025, 1_000_000],
    "responses",
    /1024 responses/,
    (files, size) =>
      evaluate(files.write("a.jsonl", [{ problem: "Add.", answer: "2", responses: times(size, () => "It is 2.") }])),
  ],
  [
    "A gold answer of 1,000 characters",
    [1001, 10_000_000],
    "characters",
    /is long/,
    (files, size) => evaluate(files.write("a.jsonl", [{ ...TRACE, answer: "a".repeat(size) }])),
  ],
  [
    "50 MB of problems to exclude",
    [51, 10_000],
    "MB",
    /over 50 MB/,
    (files, size) => [
      ...["memento", "export", files.write("a.jsonl", [MEMENTO]), "--to", "trl", "--out", "out", "--exclude"],
      files.bomb("b.jsonl.gz", "", `{"problem":"${"a".repeat(1009)}"}\n`, size),
    ],
  ],
  [
    "A record of graphs, of 500 MB",
    [501, 10_000],
    "MB",
    /over 500 MB/,
    (files, size) => score(files.bomb("a.json.gz", '{"a": "', "a", size, '"}')),
  ],
  [
    "A record of predictions, of 500 MB",
    [10_000],
    "MB",
    /over 500 MB/,
    (files, size) => [
      "drama",
      "eval",
      files.bomb("a.json.gz", '{"pred": "', "a", size, '"}'),
      "--out",
      "out",
      ...SCRIPTED,
    ],
  ],
  [
    "A caption or graph to score, of 16 MB",
    [17, 10_000],
    "MB",
    /too large/,
    (files, size) => score(files.sparse("a.txt", size)),
  ],
  [
    "The same, piped in",
    [17, 10_000],
    "MB",
    /too large/,
    (files, size) => ({ args: score("-"), stdin: files.sparse("a.txt", size) }),
  ],
  [
    "A caption of 40,000 characters",
    [40_005, 50_000_000],
    "characters",
    /limit is 40000/,
    (files, size) => [
      "drama",
      "graph",
      files.write("a.jsonl", [{ video_id: "a", caption: "Runs.".repeat(size / 5) }]),
      "--out",
      "out/a.json",
    ],
  ],
  [
    "The same, to score",
    [40_005, 15_000_000],
    "characters",
    /limit is 40000/,
    (files, size) => score(files.write("a.txt", "Runs.".repeat(size / 5))),
  ],
  [
    "A graph of 1,000 nodes",
    [1001, 1_000_000],
    "nodes",
    /limit is 1000/,
    (files, size) => scoreGraph(files, { nodes: times(size, (id) => ({ id, name: "a" })) }),
  ],
  [
    "A graph of 4,000 edges",
    [4001, 1_000_000],
    "edges",
    /limit is 4000/,
    (files, size) => scoreGraph(files, { edges: times(size, () => ({ source: "C1", target: "E0" })) }),
  ],
  [
    "A node of 4,000 characters",
    [4001, 50_000_000],
    "characters",
    /4000 characters/,
    (files, size) => scoreGraph(files, { nodes: [{ id: 1, name: "a".repeat(size) }] }),
  ],
  [
    "10 options",
    [11, 1_000_000],
    "options",
    /limit is 10/,
    (files, size) => check(files, { candidates: times(size, String) }),
  ],
  ["A time of 24 hours", [25, 1e9], "hours", /24 hours/, (files, size) => check(files, { end_time: `${size}:00:00` })],
  [
    "A video of 24 hours",
    [25, 1000],
    "hours",
    /limit is 24/,
    (files, size) => shots(files.video("a.mkv", `color=s=32x32:r=1/3600:d=${(size + 1) * 3600}`)),
  ],
  [
    "A video of 8192 × 8192",
    [8200, 16_000],
    "pixels a side",
    /limit is 8192/,
    (files, size) => shots(files.write("a.y4m", `YUV4MPEG2 W${size} H${size} F1:1 C420\nFRAME\n`)),
  ],
  [
    "Subtitles of 50 MB",
    [51, 10_000],
    "MB",
    /over 50 MB/,
    (files, size) => {
      files.sparse("a.srt", size);
      return ["drama", "build", files.video("a.mp4", "testsrc=s=64x64:d=1"), "--burn-subtitles", "--out", "out"];
    },
  ],
  [
    "A config.json of 256 MB",
    [257, 10_000],
    "MB",
    /too large/,
    (files, size) => ["memento", "kv", files.write("a.jsonl", [MEMENTO]), "--model", files.sparse("config.json", size)],
  ],
  [
    "500 outputs to view",
    [501, 5000],
    "folders",
    /over 500/,
    (files, size) => {
      times(size, (at) => files.write(`all/${at}/report.json`, '{"format_version": 1, "job": "memento build"}'));
      return ["view", "all", "--port", "0"];
    },
  ],
  // Each of these answers equals 5, so false is the limit's doing.
  [
    "An answer of 4,000 characters",
    [4001, 10_000_001],
    "characters",
    FALSE,
    matching((size) => `5${"+0".repeat(size / 2)}`),
  ],
  [
    "An answer's 40 brackets",
    [41, 1900],
    "levels",
    FALSE,
    matching((size) => `${"(".repeat(size)}5${")".repeat(size)}`),
  ],
  [
    "An answer's number of 10^10,000",
    [10_001, 1e15],
    "digits",
    FALSE,
    matching((size) => `5+10^{${size}}-10^{${size}}`),
  ],
  ["An answer's 5,000 terms", [5001, 1e15], "terms", FALSE, matching((size) => `5+\\sum_{k=1}^{${size}} (k-k)`)],
  ["An answer's 4 ± signs", [5, 500], "signs", FALSE, matching((size) => `5${"\\pm 0".repeat(size)}`)],
];
