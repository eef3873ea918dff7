#!/usr/bin/env node
// Stands for Python in `memento train`: it reports as the real trainer does, and writes a model with no weights.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const [file, step] = process.argv.slice(-2);
const job = JSON.parse(readFileSync(file, "utf8"));
const say = (event, fields) => console.log(`@recapkit ${JSON.stringify({ event, ...fields })}`);

if (step === "prepare") {
  const sizes = { parameters: 1000, trained_parameters: 1000, layers: 2, width: 8, inner_width: 16, vocabulary: 64 };
  Object.assign(sizes, { layer_parameters: 200, attention_heads: 1, query_width: 8, kv_width: 8 });
  Object.assign(sizes, { vision_parameters: 0, vision_width: 0 });
  const device = { name: "CPU", gpus: 0, bytes: 2 ** 33, host_bytes: 2 ** 33 };
  say("model", { model: { architecture: "qwen3", ...sizes }, device, precision: "fp32", max_tokens: 4096 });
  for (const line of readFileSync(join(job.work, "rows.jsonl"), "utf8").trim().split("\n")) {
    const { id, place } = JSON.parse(line);
    say("row", { id, place, tokens: { 1: 500, 2: 500 }, fault: null });
  }
} else if (step === process.env.FAILING_STAGE) {
  if (process.env.FAILING_STEP)
    say("step", { figures: { step: Number(process.env.FAILING_STEP), loss: 1, seconds: 1 } });
  process.exitCode = 1;
} else {
  const { steps, target } = job.stages.find(({ name }) => name === step);
  const history = Array.from({ length: steps }, (_, at) => ({ step: at + 1, loss: 4 / (at + 1), seconds: 1 }));
  for (const figures of history) say("step", { figures });
  writeFileSync(join(job.work, "stages", `${step}.json`), JSON.stringify(history));
  mkdirSync(target);
  const memento = { format_version: 1, ...job.options.eviction };
  writeFileSync(join(target, "config.json"), JSON.stringify({ model_type: "qwen3", memento }));
}
