import type { ReviewCounts } from "../datasets/review/review-filter.js";
import type { RowCounts } from "../jobs/output/row-ledger.js";
import type { SamplerPlan, VllmFacts } from "./sampler.js";

/** What Python reports of the model and the hardware, before it loads any weights. */
export interface TrainingFacts {
  model: {
    architecture: string;
    /** Includes any LoRA adapters. */
    parameters: number;
    trained_parameters: number;
    /** Those of the largest decoder layer, and of the vision encoder if there is one. */
    layer_parameters: number;
    vision_parameters: number;
    layers: number;
    /** The hidden size. `inner_width` is the size of the MLP. */
    width: number;
    inner_width: number;
    attention_heads: number;
    /** The size of one token's queries, and of its keys, over all heads of a layer. */
    query_width: number;
    kv_width: number;
    /** The vision encoder's hidden size, or 0. */
    vision_width: number;
    vocabulary: number;
  };
  /** `bytes` is the memory of one GPU, or else of the machine. `host_bytes` is null in a plan for another machine. */
  device: { name: string; gpus: number; bytes: number; host_bytes: number | null };
  precision: "bf16" | "fp32";
  max_tokens: number;
  vllm?: VllmFacts | null;
}

/** How a stage saves memory. */
export interface SetUp {
  /** `custom` is whatever the user's own config does. It is estimated as `fsdp`. */
  sharding: "none" | "fsdp" | "custom";
  gradient_checkpointing: boolean;
  /** Whether what checkpointing keeps is moved to the host's memory. */
  offload: boolean;
}

/** Bytes in one process. The first five add up to the peak of a training pass. */
export interface MemoryEstimate {
  /** With the reference model's. */
  weights: number;
  gradients_and_optimizer: number;
  /** The layers that FSDP has gathered, or else autocast's copies. */
  working_copies: number;
  /** With the loss and the vision encoder's pass. */
  activations: number;
  libraries: number;
  /** The peak while RL samples, or 0. */
  while_sampling: number;
  /** The higher of the two peaks. */
  total: number;
  /** The main memory that all the processes of one machine need. */
  host: number;
}

/** A change with which a training would fit. */
export interface Remedy {
  /** Words to add to the command. */
  flags: string[];
  /** The number of GPUs of the same size that it also needs. */
  gpus?: number;
  rows_left_out?: number;
}

export interface StagePlan extends SetUp {
  name: string;
  rows: number;
  /** The lengths of the stage's rows. In RL they include room for the longest rollout. */
  tokens: { total: number; median: number; p95: number; longest: number };
  steps: number;
  batch: number;
  /** What decided the batch. The paper's would have left too few steps (`data`), or cannot be shared (`processes`). */
  batch_from: "paper" | "data" | "processes" | "flag" | "earlier_run";
  paper_batch: number;
  /** 1 outside RL. */
  rollouts: number;
  micro_batch: number;
  accumulation: number;
  learning_rate: number;
  schedule: string;
  warmup: number;
  weight_decay: number;
  /** Only in RL. */
  sampler?: SamplerPlan;
  memory_estimate: MemoryEstimate;
  /** Whether the estimate fits, with the margin free. */
  fits: boolean;
}

/** What the trainer logged for one step. */
export type StepMetrics = Record<string, number | null>;

export interface StageResult {
  /** The stage's Hugging Face folder, relative to the output folder. */
  model: string;
  /** Time spent in training steps, over all runs. */
  seconds: number;
  /** The peak of the first process: allocated on its GPU, or else resident. */
  memory_bytes: number;
  /** Each metric's mean over the first tenth of the steps, and over the last tenth. */
  start: StepMetrics;
  end: StepMetrics;
}

/** `report.json` of a training. Its `written` count is of the rows that every stage meant for them could use. */
export interface TrainReport extends RowCounts, TrainingFacts {
  format_version: number;
  job: string;
  status: "finished" | "dry_run";
  settings: Record<string, unknown>;
  /** Null where no row was reviewed. */
  review: ReviewCounts | null;
  /** The number of processes over all machines. */
  processes: number;
  /** Empty unless a stage does not fit its GPUs. */
  remedies: Remedy[];
  stages: (StagePlan & { result: StageResult | null })[];
}
