import type { Command } from "commander";
import { collect, toJson, toNumber } from "../jobs/command/flags.js";

/** Each is shown as the default of its flag. */
interface PaperDefaults {
  epochs: string;
  batch: string;
  learningRate: string;
  maxTokens: string;
}

export function addTrainOutputFlags(command: Command): Command {
  return command
    .optionsGroup("Model and output:")
    .requiredOption("--base <model>", "a Hugging Face model, its folder, or an earlier training's --out (required)")
    .option("--out <dir>", "the folder to write (required, but for a dry run)")
    .option("--dry-run", "show lengths, steps and memory, with no weights loaded and nothing written")
    .option("--overwrite", "start again, in place of a run with other settings");
}

export function addTrainFlags(command: Command, paper: PaperDefaults): Command {
  return command
    .optionsGroup("Training:")
    .option("--epochs <n>", `of each stage (default: ${paper.epochs})`, toNumber)
    .option("--max-steps <n>", "end each stage after so many", toNumber)
    .option("--batch-size <n>", `rows in one step, over all processes (default: ${paper.batch})`, toNumber)
    .option("--learning-rate <x>", `(default: ${paper.learningRate}; ten times that with --lora)`, toNumber)
    .option("--rollouts <n>", "for each prompt, in RL (default: 8)", toNumber)
    .option("--max-tokens <n>", `a longer row fails, and is never cut (default: ${paper.maxTokens})`, toNumber)
    .option("--lora [rank]", "train adapters, and merge them at the end (default rank: 32)", toNumber)
    .option("--seed <n>", "(default: 0)", toNumber)
    .option("--trainer-args <json>", "more fields of the trainer's config, as in TrainingArguments", toJson)
    .optionsGroup("Hardware:")
    .option("--micro-batch <n>", "sequences in one pass of one process (default: 1)", toNumber)
    .option("--precision <name>", "bf16 or fp32 (default: bf16 on a GPU that has it)")
    .option("--no-gradient-checkpointing", "use more memory, and go faster")
    .option("--processes <n>", "on this machine (default: one for each GPU)", toNumber)
    .option("--machines <n>", "run the same command on each, with --out on a shared disk", toNumber)
    .option("--machine-rank <n>", "this one's number, from 0", toNumber)
    .option("--main-address <host:port>", "where the machine of rank 0 listens")
    .option("--accelerate-config <file>", "from `accelerate config`, for FSDP or DeepSpeed")
    .option("--python <path>", "one with the train extra (default: $RECAPKIT_PYTHON, else uv sets one up)")
    .optionsGroup("Options:")
    .option("--save-steps <n>", "steps between checkpoints (default: 20)", toNumber)
    .option("--log-to <name>", "tensorboard or wandb; may be repeated", collect)
    .option("--json", "print one JSON document");
}
