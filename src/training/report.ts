import type { ReviewCounts } from "../datasets/review/review-filter.js";
import type { RowCounts } from "../jobs/output/row-ledger.js";

/** What Python reports of the model and the hardware, before it loads any weights. */
export interface TrainingFacts {
  model: {
    architecture: string;
    /** Includes any LoRA adapters. */
    parameters: number;
    trained_parameters: number;
    layers: number;
    /** The hidden size. `inner_width` is the size of the MLP. */
    width: number;
    inner_width: number;
    vocabulary: number;
  };
  /** `bytes` is the memory of one GPU, or else of the machine. */
  device: { name: string; gpus: number; bytes: number };
  precision: "bf16" | "fp32";
  max_tokens: number;
}

/** Bytes in one process, with nothing sharded. */
export interface MemoryEstimate {
  weights: number;
  gradients_and_optimizer: number;
  activations: number;
  total: number;
}

export interface StagePlan {
  name: string;
  rows: number;
  /** The lengths of the stage's rows. In RL they include room for the longest rollout. */
  tokens: { total: number; median: number; p95: number; longest: number };
  steps: number;
  batch: number;
  /** 1 outside RL. */
  rollouts: number;
  micro_batch: number;
  accumulation: number;
  learning_rate: number;
  schedule: string;
  warmup: number;
  weight_decay: number;
  memory_estimate: MemoryEstimate;
}

/** What the trainer logged for one step. */
export type StepMetrics = Record<string, number | null>;

export interface StageResult {
  /** The stage's Hugging Face folder, relative to the output folder. */
  model: string;
  /** Time spent in training steps, over all runs. */
  seconds: number;
  /** Peak memory: allocated on the GPU, or else held by the process after a backward pass. */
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
  stages: (StagePlan & { result: StageResult | null })[];
}
