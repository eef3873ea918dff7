import type { InputReview } from "../datasets/review/review-filter.js";
import type { Place } from "../datasets/rows.js";
import type { RowLedger } from "../jobs/output/row-ledger.js";
import type { ResumeRules } from "../support/options/resume.js";
import type { StagePlan } from "./report.js";

/** The papers' learning rates are for training every weight. LoRA adapters start at zero, and barely move at those rates. */
export const ADAPTER_RATE_FACTOR = 10;

/** A paper's settings for one kind of stage. Flags may override them. */
export interface Hyperparameters {
  epochs: number;
  batch: number;
  /** Responses sampled for each prompt. Only an RL stage has this. */
  rollouts?: number;
  learningRate: number;
  schedule: "cosine" | "constant";
  /** The share of the steps spent warming up. */
  warmup: number;
  weightDecay: number;
  /** The longest row. In RL, that is the prompt and its rollout together. */
  maxTokens: number;
}

export interface StageRecipe extends Hyperparameters {
  name: string;
  /** Whether RL keeps a frozen reference model, for a KL term. */
  hasReference?: boolean;
  /** Whether the stage masks blocks once they are summarised, and evicts them from its rollouts. */
  hidesBlocks?: boolean;
  /** The most rollouts that Transformers decodes together. Only an RL stage has this. */
  rolloutBatch?: number;
  /** Whether a rollout may take all of `--max-tokens` that its prompt leaves. */
  fillsMaxTokens?: boolean;
}

/** A row as Python reads it. Python reports its length or failure under `id` and `place`, its position in the input. */
export interface TrainingRow {
  id: string;
  place: Place;
  [field: string]: unknown;
}

/** An HTTP server that scores rollouts during RL. */
export interface RewardService {
  url: string;
  token?: string;
  close(): Promise<void>;
}

/** Everything that is particular to one kind of training. `runTraining` does the rest. */
export interface Recipe<Extra extends object = object> {
  /** The job's name, from its definition. */
  job: string;
  /** The Python package in `recapkit._train` that does the training. */
  task: string;
  /** Each stage starts from the model that the previous one wrote. */
  stages: StageRecipe[];
  /** Which settings a rerun must repeat in order to resume. `input` and `base` are compared by hashes of their content. */
  resume: ResumeRules;
  /** Written to a file, which Python reads as `job.options`. It must hold no API key. */
  pythonOptions: Record<string, unknown>;
  /** The input files, which no output may replace. */
  inputs: string[];
  /** The review decisions that `rows` applies, if the input can be reviewed. */
  review?: InputReview;
  /** Yields the rows to train on. Those that it skips or fails are counted in `ledger`, for the report. */
  rows(ledger: RowLedger): AsyncIterable<TrainingRow>;
  /** A warning that depends on a stage's plan. It is shown before the first stage begins. */
  planWarning?(stage: StagePlan): string | undefined;
  /** The logged metrics that progress shows beside the loss or the reward, by label. */
  progressMetrics?: Record<string, string>;
  /** Called on each machine for each RL stage. Python gets the address as `RECAPKIT_URL`. */
  serveRewards(): Promise<RewardService>;
  /** Runs after the last stage, and returns extra fields for the report. */
  finish?(context: FinishContext): Promise<Extra>;
}

export interface FinishContext {
  out: string;
  /** The Hugging Face folder of the final model. */
  model: string;
  /** A place for unfinished files. */
  workFolder: string;
  /** Runs a function of the task's `steps.py`. `options` are added to `job.options`. */
  runFunction(step: string, options: Record<string, unknown>): Promise<void>;
}
