import type { Verdicts } from "../../evaluation/items.js";
import type { Score } from "../../evaluation/metrics.js";
import type { RunReport } from "../../jobs/job.js";
import type { PUBLISHED } from "./presets.js";

/** `report.json` of `memento eval`. Its `rows` are samples, and rows of the input that gave none. */
export interface MementoEvalReport extends RunReport {
  /** Null for saved responses. */
  model: string | null;
  settings: Record<string, unknown>;
  problems: number;
  /** What most problems have. */
  samples_per_problem: number;
  verdicts: Verdicts;
  /** `pass_at_K`, `maj_at_K`, `well_formed`, `cut_off`, `looping`, `tokens`, and `peak_tokens` and `area_tokens`, also as `full_`. */
  scores: Record<string, Score>;
  /** Where saved responses name several models: each one's own. `scores` then pools them, and has no k above 1. */
  by_model?: Record<string, Record<string, Score>>;
  /** Null where no sample has a response. */
  cache: {
    /** `replayed` unless the server reported every sample's. */
    source: "measured" | "replayed";
    /** Without eviction over with it, as means over responses. */
    peak_ratio: number;
    area_ratio: number;
    /** pass@1 where a response that outgrows so many tokens counts as wrong. */
    accuracy_by_size: { tokens: number; evicted: number; full: number }[];
  } | null;
  /** Where a run with a preset is not as the paper's. */
  departures: string[];
  /** What a reader of the figures should know. */
  notes: string[];
  /** The files that were written besides those that always are. */
  files: string[];
  published: typeof PUBLISHED;
}
