// Trains random models on the CPU, and prints the estimate of a process's memory beside its measured peak.
//   node bench/training-memory.js [PATTERN]
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runTraining, SHARDED, saveTextModel } from "../test/support/sharded-runs.js";
import { inScratchFolder } from "./scratch.js";

const shape = (width, layers) => ({
  ...{ hidden_size: width, intermediate_size: 3 * width, num_hidden_layers: layers, initializer_range: 0.02 },
  ...{ num_attention_heads: width / 64, num_key_value_heads: width / 256, head_dim: 64, vocabulary: 4096 },
});
/** In the first, the weights and the optimiser take most of the memory. In the second, the activations do. */
const MODELS = { wide: { config: shape(1024, 12), tokens: 128 }, long: { config: shape(256, 12), tokens: 4096 } };
const CASES = [
  ["wide", []],
  ["wide", ["--processes=2", "--sharding=none"]],
  ["wide", SHARDED],
  ["wide", ["--lora"]],
  ["long", ["--no-gradient-checkpointing"]],
  ["long", []],
  ["long", SHARDED],
];
// Without this, glibc keeps freed tensors, and the peak depends on the order in which they were made.
const RETURN_FREED_MEMORY = { MALLOC_MMAP_THRESHOLD_: "65536" };

/** A row of about so many bytes, with a block in every 1,000 and a fifth of them in summaries. */
function rowOf(tokens) {
  const count = Math.ceil(tokens / 1024);
  const texts = (share) => Array(count).fill("x".repeat(Math.floor((share * (tokens - 80)) / count)));
  return { problem: "Go.", blocks: texts(0.8), summaries: texts(0.2), answer: "1" };
}

Object.assign(process.env, RETURN_FREED_MEMORY);
await inScratchFolder(async (folder) => {
  for (const [name, { config, tokens }] of Object.entries(MODELS)) {
    await saveTextModel(join(folder, name), config);
    writeFileSync(join(folder, `${name}.jsonl`), `${JSON.stringify(rowOf(tokens))}\n`.repeat(4));
  }
  console.log(
    "| Model | Flags | Parameters | Tokens | Estimate, GB | Peak, GB | Ratio |\n|---|---|---|---|---|---|---|",
  );
  for (const [at, [name, flags]] of CASES.entries()) {
    if (!new RegExp(process.argv[2] ?? "").test([name, ...flags].join(" "))) continue;
    const steps = ["--stage=2", "--batch-size=2", "--max-steps=2", "--gguf=none"];
    const args = ["memento", "train", `${name}.jsonl`, `--base=${name}`, `--out=out-${at}`, ...steps, ...flags];
    const { report } = await runTraining(folder, args);
    const [{ memory_estimate, result, tokens }] = report.stages;
    const figures = [
      memory_estimate.total / 1e9,
      result.memory_bytes / 1e9,
      memory_estimate.total / result.memory_bytes,
    ];
    const sizes = [`${Math.round(report.model.parameters / 1e6)}M`, tokens.longest];
    console.log(`| ${[name, flags.join(" "), ...sizes, ...figures.map((each) => each.toFixed(2))].join(" | ")} |`);
  }
});
