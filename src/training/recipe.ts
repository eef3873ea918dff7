import type { InputReview } from "../datasets/review/review-filter.js";
import type { Place } from "../datasets/rows.js";
import type { RowLedger } from "../jobs/output/row-ledger.js";

/** A stage with its paper's settings, which flags may replace. */
export interface StageRecipe {
  name: string;
  epochs: number;
  batch: number;
  /** Only in RL. */
  rollouts?: number;
  /** Whether RL keeps a frozen copy of the model, for a KL term. */
  hasReference?: boolean;
  learningRate: number;
  schedule: "cosine" | "constant";
  /** As a share of the steps. */
  warmup: number;
  weightDecay: number;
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
  /** Names the command, and the package in `recapkit._train`. */
  task: "memento" | "drama";
  /** Each starts from the model of the one before. */
  stages: StageRecipe[];
  /** Its own options that shape the model, by their library names. Never a key. */
  settings: Record<string, unknown>;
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
