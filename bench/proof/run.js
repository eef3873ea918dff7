// The whole memento loop on a model trained from scratch, through the product's own commands.
// npm run proof -- [--out DIR] [--smoke]. The same command again resumes. The last line is the result, as JSON.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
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

const { values: flags } = parseArgs({ options: { out: { type: "string" }, smoke: { type: "boolean" } } });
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
for (const stage of ["stage-1", "stage-2"])
  for (const [cache, kept] of Object.entries({ full: -1, evicted: 0 }))
    runs[`${stage}-${cache}`] = await recapkit(
      ...["memento", "eval", "test.jsonl", "--model", `${stage}/model.gguf`, "--keep-last-n-blocks", kept],
      ...["--prompt", "prompt.txt", "--max-tokens", size.maxTokens, "--out", `eval/${stage}-${cache}`],
    );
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
console.log(
  JSON.stringify({
    well_formed: meanOf("stage-2-evicted", "well_formed"),
    accuracy_evict: meanOf("stage-2-evicted", "pass_at_1"),
    accuracy_full: meanOf("stage-2-full", "pass_at_1"),
    peak_ratio: runs["stage-2-evicted"].cache.peak_ratio,
  }),
);
