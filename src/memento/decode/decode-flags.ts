import type { Command } from "commander";
import { toNumber } from "../../jobs/command/flags.js";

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
