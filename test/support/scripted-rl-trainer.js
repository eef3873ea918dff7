#!/usr/bin/env node
// Stands for Python in `drama train --stage rl`. A first run saves step 2 and fails, and the next one finishes.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const [file, name] = process.argv.slice(-2);
const job = JSON.parse(readFileSync(file, "utf8"));
const say = (event, fields) => console.log(`@recapkit ${JSON.stringify({ event, ...fields })}`);
const checkpoint = join(job.work, "stages/rl/checkpoint-2");

if (name === "prepare") {
  const sizes = { parameters: 1000, trained_parameters: 1000, layers: 2, width: 8, inner_width: 16, vocabulary: 64 };
  Object.assign(sizes, { layer_parameters: 200, attention_heads: 1, query_width: 8, kv_width: 8 });
  Object.assign(sizes, { vision_parameters: 0, vision_width: 0 });
  const device = { name: "CPU", gpus: 0, bytes: 2 ** 33, host_bytes: 2 ** 33 };
  say("model", { model: { architecture: "qwen3_vl", ...sizes }, device, precision: "fp32", max_tokens: 4096 });
  for (const line of readFileSync(join(job.work, "rows.jsonl"), "utf8").trim().split("\n")) {
    const { id, place } = JSON.parse(line);
    say("row", { id, place, tokens: { rl: 500 }, fault: null });
  }
} else if (!existsSync(checkpoint)) {
  mkdirSync(checkpoint, { recursive: true });
  writeFileSync(join(checkpoint, "whole"), "");
  process.exitCode = 1;
} else {
  const [{ steps, target }] = job.stages;
  const figures = { loss: 0, reward: 0.5, precision: 0.5, recall: 0.25, invented_share: null, caption_words: 80 };
  const history = Array.from({ length: steps }, (_, at) => ({ step: at + 1, seconds: 1, ...figures }));
  for (const step of history.slice(2)) say("step", { figures: step });
  writeFileSync(join(job.work, "stages/rl.json"), JSON.stringify(history));
  mkdirSync(target);
}
