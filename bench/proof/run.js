// The whole memento loop on a model trained from scratch, through the product's own commands.
// npm run proof -- [--out DIR] [--smoke] [--engine vllm [--python PATH]]. With --engine vllm, the trained model is also
// evaluated on vLLM, and compared with llama.cpp. The same command again resumes. The last line is the result, as JSON.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { writeBlankModel } from "./blank-model.js";
import { makeProblems } from "./task.js";

const SIZES = {
  proof: { traces: 4000, tests: 200, batch: 4, steps: [1000, 800], maxTokens: 1000 },
  smoke: { traces: 16, tests: 2, batch: 2, steps: [2, 2], maxTokens: 20 },
};
// So small a model forgets how to do without eviction, unless some rows of stage 2 keep full attention.
const STAGE_FLAGS = [
  ["--learning-rate", 0.003],
  ["--learning-rate", 0.001, "--full-attention-share", 0.4],
];
const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

const { values: flags } = parseArgs({
  options: {
    out: { type: "string" },
    smoke: { type: "boolean" },
    engine: { type: "string" },
    python: { type: "string" },
  },
});
if (![undefined, "llama.cpp", "vllm"].includes(flags.engine)) throw new Error("--engine must be llama.cpp or vllm.");
const size = flags.smoke ? SIZES.smoke : SIZES.proof;
const out = flags.out ?? (flags.smoke ? "out/proof-smoke" : "out/proof");
const started = Date.now();

async function recapkit(...args) {
  console.error(`\n$ recapkit ${args.join(" ")}`);
  const { stdout, failed } = await execa("node", [CLI, ...args, "--json"].map(String), {
    cwd: out,
    stderr: "inherit",
    reject: false,
  });
  if (!failed) return JSON.parse(stdout);
  console.error(stdout);
  process.exit(1);
}

mkdirSync(out, { recursive: true });
const problems = makeProblems(size.tests + size.traces);
const writeRows = (name, rows) =>
  writeFileSync(join(out, name), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
writeRows(
  "test.jsonl",
  problems.slice(0, size.tests).map(({ response, ...problem }) => problem),
);
writeRows("traces.jsonl", problems.slice(size.tests));
writeFileSync(join(out, "prompt.txt"), "{{problem}}");
writeBlankModel(join(out, "blank"), `${problems[0].problem}\n${problems[0].response}`);

await recapkit(
  "memento",
  "build",
  "traces.jsonl",
  "--out",
  "mementos",
  "--min-block-tokens",
  50,
  "--mean-block-tokens",
  "60,90",
);
for (const [at, base] of ["blank", "stage-1"].entries())
  await recapkit(
    ...["memento", "train", "mementos", "--base", base, "--stage", at + 1, "--out", `stage-${at + 1}`],
    ...["--max-steps", size.steps[at], ...STAGE_FLAGS[at], "--batch-size", size.batch, "--micro-batch", size.batch],
    ...["--no-gradient-checkpointing", "--save-steps", 100],
  );

const runs = {};
async function evaluate(stage, suffix, ...engineFlags) {
  for (const [cache, kept] of Object.entries({ full: -1, evicted: 0 })) {
    const run = `${stage}-${cache}${suffix}`;
    runs[run] = await recapkit(
      ...["memento", "eval", "test.jsonl", "--model", stage, ...engineFlags, "--keep-last-n-blocks", kept],
      ...["--prompt", "prompt.txt", "--max-tokens", size.maxTokens, "--out", `eval/${run}`],
    );
  }
}
for (const stage of ["stage-1", "stage-2"]) await evaluate(stage, "");
const hasVllm = flags.engine === "vllm";
const python = flags.python ? ["--python", flags.python.includes("/") ? resolve(flags.python) : flags.python] : [];
if (hasVllm) await evaluate("stage-2", "-vllm", "--engine", "vllm", ...python);
await recapkit("compare", "eval/stage-2-full", "eval/stage-2-evicted", "--plot", "accuracy-by-cache.svg");

const meanOf = (run, name) => runs[run].scores[name].mean;
const shown = (run, name) => {
  const { mean, low, high } = runs[run].scores[name];
  return `${(100 * mean).toFixed(1)}% (${(100 * low).toFixed(1)} to ${(100 * high).toFixed(1)})`;
};
console.table(
  Object.fromEntries(
    Object.keys(runs).map((run) => [
      run,
      {
        accuracy: shown(run, "pass_at_1"),
        "well-formed": shown(run, "well_formed"),
        "peak cache": Math.round(meanOf(run, "peak_tokens")),
      },
    ]),
  ),
);
console.log(
  `${((Date.now() - started) / 60_000).toFixed(1)} minutes. The plot is ${join(out, "accuracy-by-cache.svg")}.`,
);
const resultOf = (suffix) => ({
  well_formed: meanOf(`stage-2-evicted${suffix}`, "well_formed"),
  accuracy_evict: meanOf(`stage-2-evicted${suffix}`, "pass_at_1"),
  accuracy_full: meanOf(`stage-2-full${suffix}`, "pass_at_1"),
  peak_ratio: runs[`stage-2-evicted${suffix}`].cache.peak_ratio,
});

/** The share of responses that are the same text on both engines. They sample with different random numbers. */
function identicalShare(run) {
  const [ours, theirs] = [run, `${run}-vllm`].map((name) =>
    readFileSync(join(out, "eval", name, "samples.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).response),
  );
  return ours.filter((response, at) => response === theirs[at]).length / ours.length;
}
const onVllm = () => ({
  ...resultOf("-vllm"),
  identical_evict: identicalShare("stage-2-evicted"),
  identical_full: identicalShare("stage-2-full"),
});
console.log(JSON.stringify({ ...resultOf(""), ...(hasVllm && { vllm: onVllm() }) }));
