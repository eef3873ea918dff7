#!/usr/bin/env node
// Stands for Python on a machine with $GPUS GPUs of 80 GB. It sizes the model from its config, and makes every second row
// as long as is allowed. A stage fails at once, after saving a checkpoint if $SAVES is set. With $HANGS, its first
// step lasts until stdin closes.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sizeFromConfig, withAdapters } from "../../dist/training/model-size.js";

const [file, step] = process.argv.slice(-2);
const job = JSON.parse(readFileSync(file, "utf8"));
const say = (event, fields) => console.log(`@recapkit ${JSON.stringify({ event, ...fields })}`);

if (step === "prepare") {
  const size = sizeFromConfig(JSON.parse(readFileSync(join(job.base, "config.json"), "utf8")));
  const gpus = Number(process.env.GPUS);
  const device = { name: gpus ? "Scripted GPU" : "CPU", gpus, bytes: 80e9, host_bytes: gpus ? 512e9 : 80e9 };
  const limit = job.options.max_tokens ?? job.options.default_max_tokens[job.stage_names[0]];
  const model = job.lora_rank ? withAdapters(size, job.lora_rank) : size;
  say("model", { model, device, precision: gpus ? "bf16" : "fp32", max_tokens: limit });
  for (const [at, line] of readFileSync(join(job.work, "rows.jsonl"), "utf8").trim().split("\n").entries()) {
    const { id, place } = JSON.parse(line);
    const tokens = Object.fromEntries(job.stage_names.map((name) => [name, at % 2 ? 500 : limit]));
    say("row", { id, place, tokens, fault: null });
  }
} else if (process.env.HANGS) {
  say("training", { stop_file: join(job.work, "stop") });
  say("notice", { message: "In a step." });
  process.stdin.resume();
} else {
  if (process.env.SAVES) {
    const checkpoint = join(job.work, "stages", step, "checkpoint-1");
    mkdirSync(checkpoint, { recursive: true });
    writeFileSync(join(checkpoint, "whole"), "");
  }
  console.log(`Began with sharding ${job.stages.find(({ name }) => name === step).sharding}.`);
  process.exitCode = 1;
}
