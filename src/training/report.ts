import type { ReviewCounts } from "../datasets/review/review-filter.js";
import type { RowCounts } from "../jobs/output/row-ledger.js";

export interface ModelFacts {
  architecture: string;
  /** With any adapters. */
  parameters: number;
  trained_parameters: number;
  layers: number;
  width: number;
  inner_width: number;
  vocabulary: number;
}

/** What Python finds before any weights are loaded. */
export interface TrainingFacts {
  model: ModelFacts;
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
  /** Of its rows. In RL, with room for the longest rollout. */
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
  /** Its Hugging Face folder, within the output. */
  model: string;
  /** Spent in steps, over all runs. */
  seconds: number;
  /** The most seen: allocated on a GPU, or else held by the process after a backward pass. */
  memory_bytes: number;
  /** Each figure's mean over the first and the last tenth of the steps. */
  start: StepMetrics;
  end: StepMetrics;
}

/** `report.json` of a training. A row counts as written if every stage that should train on it does. */
export interface TrainReport extends RowCounts, TrainingFacts {
  format_version: number;
  job: string;
  status: "finished" | "dry_run";
  settings: Record<string, unknown>;
  /** Null where no row was reviewed. */
  review: ReviewCounts | null;
  /** On all machines. */
  processes: number;
  stages: (StagePlan & { result: StageResult | null })[];
}
