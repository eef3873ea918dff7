// Trains through the command, on one process and on several with FSDP, and measures how far the results differ.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { preloadedPython } from "./preloaded-python.js";
import { readJsonl } from "./shared-data.js";

const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const SHARDED = ["--processes=2", "--sharding=fsdp"];

export async function saveTextModel(folder, config = {}) {
  await execa(
    await preloadedPython(),
    [inRepository("python/tests/save_text_model.py"), folder, JSON.stringify(config)],
    {
      env: { PYTHONPATH: inRepository("python/src") },
    },
  );
}

export async function saveVideoModel(folder) {
  await execa(await preloadedPython(), [inRepository("python/tests/tiny_video_model.py"), folder]);
}

/** Rows that differ in length and in their number of blocks, so that two processes never do the same work. */
export function writeMementoRows(file, count = 8) {
  const rows = Array.from({ length: count }, (_, row) => {
    const blocks = Array.from({ length: 1 + (row % 3) }, (_, at) => `Step ${at} adds ${row}. `.repeat(2 + row));
    return { problem: `Count to ${row}.`, blocks, summaries: blocks.map((_, at) => `Now ${at}.`), answer: `${row}` };
  });
  writeFileSync(file, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
}

/** Starts `recapkit …args --json` in `cwd`. torchrun's workers are forks of the preloaded Python too. */
export async function startTraining(cwd, args, env = {}) {
  const python = await preloadedPython();
  const command = [inRepository("dist/cli/main.js"), ...args, "--json"];
  const child = execa("node", command, {
    cwd,
    reject: false,
    env: { RECAPKIT_PYTHON: python, PYTHON_EXEC: python, ...env },
  });
  return { child };
}

export async function runTraining(cwd, args, env) {
  const { exitCode, stdout, stderr } = await (await startTraining(cwd, args, env)).child;
  if (exitCode !== 0) throw new Error(`recapkit ${args.join(" ")} exited ${exitCode}:\n${stderr}\n${stdout}`);
  return { report: JSON.parse(stdout), stderr };
}

/** A model's tensors by name. They must be stored in 32 bits. */
export function tensorsOf(folder) {
  const file = readFileSync(join(folder, "model.safetensors"));
  const start = 8 + Number(file.readBigUInt64LE());
  const { __metadata__, ...header } = JSON.parse(file.subarray(8, start));
  const entries = Object.entries(header).map(([name, { dtype, data_offsets }]) => {
    if (dtype !== "F32") throw new Error(`${name} is stored as ${dtype}.`);
    return [name, new Float32Array(new Uint8Array(file.subarray(...data_offsets.map((at) => start + at))).buffer)];
  });
  return Object.fromEntries(entries);
}

/** The distance between two models, over the values that both have. A base lacks the rows of the delimiters. */
function distance(a, b) {
  let squares = 0;
  for (const [name, values] of Object.entries(a))
    for (let at = 0; at < Math.min(values.length, b[name].length); at++) squares += (values[at] - b[name][at]) ** 2;
  return Math.sqrt(squares);
}

/** `weights` is the distance between the two final models, as a share of how far training moved the first. */
export function gapsBetween(base, one, other) {
  const [first, second] = [one, other].map((out) => readJsonl(join(out, "metrics.jsonl")));
  const [start, end, otherEnd] = [base, join(one, "model"), join(other, "model")].map(tensorsOf);
  const largest = (name, scale) =>
    Math.max(...first.map((step, at) => Math.abs(step[name] - second[at][name]) / scale(step[name])));
  const config = (out) => readFileSync(join(out, "model/config.json"), "utf8");
  return {
    steps: [first.length, second.length],
    loss: largest("loss", () => 1),
    gradient_norm: largest("grad_norm", (norm) => norm || 1),
    weights: distance(end, otherEnd) / distance(end, start),
    same_layout: config(one) === config(other) && `${Object.keys(end).sort()}` === `${Object.keys(otherEnd).sort()}`,
  };
}
