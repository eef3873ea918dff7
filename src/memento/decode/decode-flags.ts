import type { Command } from "commander";
import { toJson, toNumber } from "../../jobs/command/flags.js";
import { gigabytes, number } from "../../jobs/command/render.js";
import type { DecoderFacts } from "./decoder-facts.js";

export function addEvictionFlags(command: Command, hasModel: boolean): Command {
  const [kept, masks, lastBlock] = hasModel
    ? ["as trained, else 0", "as trained, else only for Phi models", "as trained, else no"]
    : ["0", "no", "no"];
  return command
    .optionsGroup("Eviction:")
    .option("--keep-last-n-blocks <n>", `finished blocks that stay; -1 evicts nothing (default: ${kept})`, toNumber)
    .option("--mask-delimiters", `evict <|block_start|> and <|block_end|> too (default: ${masks})`)
    .option("--no-mask-delimiters", "keep them")
    .option("--keep-last-block-for-answer", `evict a block only when the next one starts (default: ${lastBlock})`)
    .option("--no-keep-last-block-for-answer", "evict it when its memento ends")
    .option("--restart-mode", "compute a memento again once its block has gone; less accurate");
}

export function addDecodeFlags(command: Command): Command {
  command
    .optionsGroup("Model:")
    .requiredOption("--model <file>", "a GGUF file, or the --out of a training")
    .option("--chat-template <file>", "a Jinja template, in place of the model's own")
    .option(
      "--max-model-len <n>",
      "most tokens of prompt and response, evicted or not (default: the model's)",
      toNumber,
    )
    .option("--cache-tokens <n>", "size of the KV cache (default: fitted to the free memory)", toNumber)
    .option("--kv-cache-dtype <type>", "f16, or q8_0 for half the memory and less exact logits (default: f16)")
    .option("--gpu-layers <n>", "layers on the GPU, if there is one (default: all)", toNumber)
    .option("--gpu-memory-utilization <x>", "share of its memory to fill (default: 0.9)", toNumber)
    .option("--threads <n>", "(default: one for each physical core)", toNumber);
  return addEvictionFlags(command, true)
    .option("--max-block-tokens <n>", "force <|block_end|> at this length (default: never)", toNumber)
    .option("--block-masking-config <json>", "the same settings, as the original server takes them", toJson)
    .optionsGroup("Sampling:")
    .option("--temperature <t>", "(default: 0.6)", toNumber)
    .option("--top-p <p>", "(default: 0.95)", toNumber)
    .option("--top-k <n>", "0 for no limit (default: 20)", toNumber)
    .option("--max-tokens <n>", "most tokens in a response (default: no limit)", toNumber)
    .option("--seed <n>", "(default: random)", toNumber);
}

export function describeDecoder({
  architecture,
  device,
  cache_tokens,
  cache_bytes,
  max_model_len,
  eviction,
}: DecoderFacts): string {
  const set = Object.entries(eviction).map(
    ([name, value]) => `${name} ${name === "max_block_tokens" && value === 0 ? "off" : value}`,
  );
  return [
    `A ${architecture} model on ${device}, up to ${number(max_model_len)} tokens long. Cache: ${number(cache_tokens)} tokens (${gigabytes(cache_bytes / 1e9)} GB).`,
    `Eviction: ${eviction.keep_last_n_blocks === -1 ? "off" : set.join(", ")}.`,
  ].join("\n");
}
