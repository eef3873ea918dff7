import { z } from "zod";
import { inputOptions } from "../datasets/input-options.js";
import { reviewOptions } from "../datasets/review/review-options.js";
import { workOptions } from "../jobs/work-options.js";
import { amend, group, option, type SettingsOf } from "../support/options/declare.js";
import {
  commaList,
  jsonObject,
  numberFrom,
  optionalText,
  requiredText,
  wholeNumber,
} from "../support/options/values.js";
import { WANTED_STEPS } from "./choose-batch.js";
import { ADAPTER_RATE_FACTOR, type Hyperparameters } from "./recipe.js";
import { samplerOptions } from "./sampler.js";

export const TRAINING_HEADING = "Training";
export const RL_HEADING = "For --stage rl";

export const DEFAULT_LORA_RANK = 32;
const MAX_LORA_RANK = 4096;
const LOGGERS = ["tensorboard", "wandb"];

/** Fields of `--trainer-args` that would store a key or contradict the plan, each with what to use instead. */
const RESERVED_TRAINER_ARGS: Record<string, string> = {
  hub_token: "HF_TOKEN",
  output_dir: "--out",
  max_steps: "--max-steps",
  num_train_epochs: "--epochs",
  per_device_train_batch_size: "--micro-batch",
  gradient_accumulation_steps: "--batch-size",
  num_generations: "--rollouts",
  use_vllm: "--engine",
  vllm_gpu_memory_utilization: "--vllm-gpu-memory-utilization",
  vllm_tensor_parallel_size: "--vllm-tensor-parallel-size",
};

/** Lets an option change on resume. It only affects the training rows, and a resume compares their hash instead. */
export const COVERED_BY_ROW_HASH = { resume: "ignore" } as const;

const outputOptions = group(
  "Output",
  {
    out: option(optionalText, { help: "the folder to write; required, except for a dry run", value: "dir" }),
    dryRun: option(z.boolean().default(false), {
      help: "show lengths, steps and memory, with no weights loaded and nothing written",
    }),
    overwrite: option(z.boolean().default(false), { help: "start again, in place of a run with other settings" }),
    saveSteps: option(wholeNumber(1).default(20), { help: "steps between checkpoints" }),
    logTo: option(
      commaList
        .transform((names) => names.map((name) => name.toLowerCase()))
        .refine((names) => names.every((name) => LOGGERS.includes(name)), "must be tensorboard, wandb or both"),
      { help: `also log to ${LOGGERS.join(" or ")}`, value: "name" },
    ),
  },
  { resume: "ignore" },
);

const hyperparameterOptions = group(TRAINING_HEADING, {
  base: option(requiredText, {
    help: "the model to train: a Hugging Face name, its folder, or an earlier training's --out",
    value: "model",
  }),
  epochs: option(z.number({ error: "must be a number" }).positive("must be above 0").optional(), {
    help: "passes over the rows in each stage",
    value: "n",
  }),
  maxSteps: option(wholeNumber(1).optional(), { help: "end each stage after this many steps" }),
  batchSize: option(wholeNumber(1).optional(), { help: "rows in one step, over all processes; in RL, prompts" }),
  learningRate: option(numberFrom(0, 1).optional(), { help: "peak learning rate" }),
  maxTokens: option(wholeNumber(1).optional(), { help: "a longer row fails, and is never cut" }),
  lora: option(
    z
      .union([z.boolean(), wholeNumber(0, MAX_LORA_RANK)], `must be a whole number from 1 to ${MAX_LORA_RANK}`)
      .transform((given) => (given === true ? DEFAULT_LORA_RANK : given || undefined))
      .optional(),
    { help: `train adapters of rank ${DEFAULT_LORA_RANK}, or this rank, and merge them at the end`, value: "rank" },
  ),
  seed: option(wholeNumber(0, 2 ** 32 - 1).default(0), { help: "random seed" }),
  trainerArgs: option(
    jsonObject.default({}).superRefine((given, context) => {
      for (const [name, instead] of Object.entries(RESERVED_TRAINER_ARGS))
        if (name in given) context.addIssue(`use ${instead} in place of ${name}`);
    }),
    { help: "more fields of the trainer's config, as in TrainingArguments" },
  ),
});

const hardwareOptions = group(
  "Hardware",
  {
    microBatch: option(wholeNumber(1).default(1), { help: "sequences in one forward pass of one process" }),
    precision: option(z.enum(["bf16", "fp32"], "must be bf16 or fp32").optional(), {
      help: "the number type to compute in",
      shownDefault: "bf16 on a GPU that has it",
    }),
    sharding: option(z.enum(["none", "fsdp"], "must be none or fsdp").optional(), {
      help: "split the weights, gradients and optimiser over the processes",
      shownDefault: "fsdp if memory needs it",
    }),
    gradientCheckpointing: option(z.boolean().optional(), {
      help: "recompute activations in place of keeping them",
      negatedHelp: "use more memory, and go faster",
      shownDefault: "if memory needs it, and on a CPU",
    }),
    offload: option(z.boolean().optional(), {
      help: "move the activations that checkpointing keeps to the host's memory",
      negatedHelp: "never do so",
      shownDefault: "if nothing else fits",
    }),
    memoryCheck: option(z.boolean().default(true), { help: "train even if the estimate says that it does not fit" }),
    gpuMemory: option(numberFrom(1, 10_000).optional(), {
      help: "with --dry-run, plan for a machine that has --processes GPUs of this many GB",
      value: "gb",
    }),
    processes: option(wholeNumber(1, 1024).optional(), {
      help: "trainer processes on this machine",
      shownDefault: "one for each GPU",
    }),
    machines: option(wholeNumber(1).default(1), {
      help: "machines that train together; run the same command on each, with --out on a shared disk",
    }),
    machineRank: option(wholeNumber(0).default(0), { help: "this machine's number, from 0" }),
    mainAddress: option(
      z
        .string()
        .regex(/^[\w.-]+:\d{1,5}$/, "must be HOST:PORT, such as node0:29500")
        .optional(),
      { help: "where the machine of rank 0 listens", value: "host:port" },
    ),
    accelerateConfig: option(optionalText, {
      help: "a file from `accelerate config`, in place of --sharding, such as for DeepSpeed",
      value: "file",
    }),
    python: option(optionalText, {
      help: "a Python that has recapkit's train extra",
      value: "path",
      shownDefault: "$RECAPKIT_PYTHON, else uv sets one up",
    }),
  },
  { resume: "ignore" },
);

const sharedOptions = {
  ...inputOptions,
  config: amend(inputOptions.config, COVERED_BY_ROW_HASH),
  split: amend(inputOptions.split, COVERED_BY_ROW_HASH),
  acceptedOnly: amend(reviewOptions.acceptedOnly, { stored: (isSet) => isSet || undefined }),
  ...hyperparameterOptions,
  ...hardwareOptions,
  ...outputOptions,
  rollouts: option(wholeNumber(2, 1024).optional(), { help: "responses sampled for each prompt", heading: RL_HEADING }),
  ...group(RL_HEADING, samplerOptions, { resume: "ignore" }),
  onProgress: workOptions.onProgress,
};

/**
 * The options that every training takes. A hyperparameter that is left out is the paper's for each stage, so `--help` shows
 * those. `maxTokensNote` follows the default of `--max-tokens` there.
 */
export function trainOptions(
  { sft, rl }: Record<"sft" | "rl", Hyperparameters>,
  maxTokensNote = "",
): typeof sharedOptions {
  const byStage = (name: keyof Hyperparameters, format: (value: number) => string = String): string =>
    [...new Set([sft[name], rl[name]].map((value) => format(Number(value))))].join("; in RL, ");
  const rates = byStage("learningRate", (rate) => rate.toExponential());
  return {
    ...sharedOptions,
    epochs: amend(sharedOptions.epochs, { shownDefault: byStage("epochs") }),
    batchSize: amend(sharedOptions.batchSize, {
      shownDefault: `${byStage("batch")}; less if that gives under ${WANTED_STEPS} steps`,
    }),
    learningRate: amend(sharedOptions.learningRate, {
      shownDefault: `${rates}; ${ADAPTER_RATE_FACTOR} times that with --lora`,
    }),
    maxTokens: amend(sharedOptions.maxTokens, { shownDefault: byStage("maxTokens") + maxTokensNote }),
    rollouts: amend(sharedOptions.rollouts, { shownDefault: String(rl.rollouts) }),
  };
}

export type TrainSettings = SettingsOf<typeof sharedOptions>;
