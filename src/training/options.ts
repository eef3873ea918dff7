import { z } from "zod";
import { type InputOptions, inputOptions } from "../datasets/input-options.js";
import { type ReviewOptions, reviewOptions } from "../datasets/review/review-options.js";
import { type WorkOptions, workOptions } from "../jobs/work-options.js";
import { commaList, nonEmptyText, numberFrom, requiredText, wholeNumber } from "../support/options/values.js";

/** What `memento train` and `drama train` share. A rate, size or count that is left out is the paper's. */
export interface TrainOptions extends InputOptions, ReviewOptions, Pick<WorkOptions, "onProgress"> {
  /** A Hugging Face model, its folder, or the output of an earlier training. */
  base: string;
  /** Not needed for a dry run. */
  out?: string;
  /** Measure the rows and estimate the memory, with no weights loaded and nothing written. */
  dryRun?: boolean;
  /** Start again, in place of a run with other settings. */
  overwrite?: boolean;
  epochs?: number;
  /** Ends each stage early. The schedule of the rate then spans these steps. */
  maxSteps?: number;
  /** Rows in one step, over all processes. In RL, prompts. */
  batchSize?: number;
  /** Sequences in one pass of one process; 1 by default. It changes speed and memory, and not the result. */
  microBatch?: number;
  learningRate?: number;
  /** For each prompt, in RL. */
  rollouts?: number;
  /** A row that needs more fails as `too_long`. */
  maxTokens?: number;
  /** Train adapters, of rank 32 or of this one, and merge them at the end. */
  lora?: boolean | number;
  /** By default, bf16 on a GPU that has it. */
  precision?: "bf16" | "fp32";
  gradientCheckpointing?: boolean;
  seed?: number;
  /** Steps between checkpoints; 20 by default. */
  saveSteps?: number;
  logTo?: string | string[];
  /** More fields of the trainer's config, as in Transformers' `TrainingArguments`. */
  trainerArgs?: Record<string, unknown>;
  /** A Python that has the `train` extra; `RECAPKIT_PYTHON` by default. With neither, uv makes one. */
  python?: string;
  /** On this machine; one for each GPU by default. */
  processes?: number;
  machines?: number;
  machineRank?: number;
  /** `HOST:PORT` of the machine of rank 0. */
  mainAddress?: string;
  /** A file from `accelerate config`, for FSDP or DeepSpeed. */
  accelerateConfig?: string;
}

const LORA_RANK = 32;
const LOGGERS = ["tensorboard", "wandb"];
/** They would put a key in the folder, or undo the plan. */
const NOT_TRAINER_ARGS: Record<string, string> = {
  hub_token: "HF_TOKEN",
  output_dir: "--out",
  max_steps: "--max-steps",
  num_train_epochs: "--epochs",
  per_device_train_batch_size: "--micro-batch",
  gradient_accumulation_steps: "--batch-size",
  num_generations: "--rollouts",
};
const aboveZero = z.number({ error: "must be a number" }).positive("must be above 0");

export const trainOptions = {
  ...inputOptions,
  ...reviewOptions,
  onProgress: workOptions.onProgress,
  base: requiredText,
  out: nonEmptyText.optional(),
  dryRun: z.boolean().default(false),
  overwrite: z.boolean().default(false),
  epochs: aboveZero.optional(),
  maxSteps: wholeNumber(1).optional(),
  batchSize: wholeNumber(1).optional(),
  microBatch: wholeNumber(1).default(1),
  learningRate: numberFrom(0, 1).optional(),
  rollouts: wholeNumber(2, 1024).optional(),
  maxTokens: wholeNumber(1).optional(),
  lora: z.preprocess((given) => (given === true ? LORA_RANK : given || undefined), wholeNumber(1, 4096).optional()),
  precision: z.enum(["bf16", "fp32"], "must be bf16 or fp32").optional(),
  gradientCheckpointing: z.boolean().default(true),
  seed: wholeNumber(0, 2 ** 32 - 1).default(0),
  saveSteps: wholeNumber(1).default(20),
  logTo: commaList
    .transform((names) => names.map((name) => name.toLowerCase()))
    .refine((names) => names.every((name) => LOGGERS.includes(name)), "must be tensorboard, wandb or both"),
  trainerArgs: z
    .record(z.string(), z.unknown(), "must be a JSON object")
    .default({})
    .superRefine((given, context) => {
      for (const [name, instead] of Object.entries(NOT_TRAINER_ARGS))
        if (name in given) context.addIssue(`use ${instead} in place of ${name}`);
    }),
  python: nonEmptyText.optional(),
  processes: wholeNumber(1, 1024).optional(),
  machines: wholeNumber(1).default(1),
  machineRank: wholeNumber(0).default(0),
  mainAddress: z
    .string()
    .regex(/^[\w.-]+:\d{1,5}$/, "must be HOST:PORT, such as node0:29500")
    .optional(),
  accelerateConfig: nonEmptyText.optional(),
};

export type TrainSettings = z.output<z.ZodObject<typeof trainOptions>>;
