import type { InputReview } from "../datasets/review/review-filter.js";
import type { Place } from "../datasets/rows.js";
import type { RowLedger } from "../jobs/output/row-ledger.js";
import type { ResumeRules } from "../support/options/resume.js";

/** The papers' learning rates are for training every weight. LoRA adapters start at zero, and barely move at those rates. */
export const ADAPTER_RATE_FACTOR = 10;

/** A paper's settings for one kind of stage. Flags may override them. */
export interface Hyperparameters {
  epochs: number;
  batch: number;
  /** Only in RL. */
  rollouts?: number;
  learningRate: number;
  schedule: "cosine" | "constant";
  /** As a share of the steps. */
  warmup: number;
  weightDecay: number;
}

export interface StageRecipe extends Hyperparameters {
  name: string;
  /** Whether RL keeps a frozen reference model, for a KL term. */
  hasReference?: boolean;
}

/** A row for Python, which accounts for it under this id and place. */
export interface TrainingRow {
  id: string;
  place: Place;
  [field: string]: unknown;
}

export interface RewardService {
  url: string;
  token?: string;
  close(): Promise<void>;
}

/** What one kind of training has of its own. */
export interface Recipe<Extra extends object = object> {
  /** The job's name, from its definition. */
  job: string;
  /** The Python package in `recapkit._train` that does the training. */
  task: string;
  /** Each starts from the model of the one before. */
  stages: StageRecipe[];
  /** From `resumeRules`. The `input` and `base` settings are replaced with hashes of their content. */
  resume: ResumeRules;
  /** Reaches Python as `job.options`, by way of a file. Never a key. */
  pythonOptions: Record<string, unknown>;
  /** The files that it reads, which no output may replace. */
  inputs: string[];
  /** What `rows` follows, where they can be reviewed. */
  review?: InputReview;
  /** Only rows that are skipped or failed here go in the ledger. */
  rows(ledger: RowLedger): AsyncIterable<TrainingRow>;
  /** Started for an RL stage, on each machine. Python finds it at `RECAPKIT_URL`. */
  serveRewards(): Promise<RewardService>;
  /** Runs once the model is in place, and gives more fields for the report. */
  finish?(context: FinishContext): Promise<Extra>;
}

export interface FinishContext {
  out: string;
  /** The Hugging Face folder. */
  model: string;
  /** For files that are not whole yet. */
  workFolder: string;
  /** Runs a function of the task's `steps.py`, with more `job.options`. */
  runFunction(step: string, options: Record<string, unknown>): Promise<void>;
}
