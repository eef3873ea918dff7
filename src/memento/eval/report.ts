import type { VerdictCounts } from "../../evaluation/items.js";
import type { Score } from "../../evaluation/metrics.js";
import type { RunReport } from "../../jobs/job.js";
import type { EngineSetup } from "../decode/decoder-info.js";
import type { PUBLISHED } from "./presets.js";

/** `report.json` of `memento eval`. Its `rows` count samples, plus the input rows that gave no sample. */
export interface MementoEvalReport extends RunReport {
  /** Null for saved responses. */
  model: string | null;
  settings: Record<string, unknown>;
  /** For a model that ran here: the settings in force. Replies from unlike machines make several entries. */
  engines?: (EngineSetup & { samples: number })[];
  problems: number;
  /** The most common number of samples among the problems. */
  samples_per_problem: number;
  verdicts: VerdictCounts;
  /**
   * The keys are `pass_at_K`, `maj_at_K`, `well_formed`, `cut_off`, `looping`, `tokens`, `peak_tokens` (the largest KV
   * cache size) and `area_tokens` (its sum over steps). With `full_` in front, the last two assume no eviction.
   */
  scores: Record<string, Score>;
  /** Each model's scores, where saved responses name several models. `scores` then pools them, and has no k above 1. */
  by_model?: Record<string, Record<string, Score>>;
  /** Null where no sample has a response. */
  cache: {
    /** `measured` if the server reported every sample's cache use, or `replayed` if some were simulated from the text. */
    source: "measured" | "replayed";
    /** The cache without eviction divided by the cache with it, averaged over responses. */
    peak_ratio: number;
    area_ratio: number;
    /** pass@1 at each cache size, where a response that outgrows the cache counts as wrong. */
    accuracy_by_size: { tokens: number; evicted: number; full: number }[];
  } | null;
  /** How a run with a preset differs from the Memento paper's protocol. */
  departures: string[];
  /** What a reader of the figures should know. */
  notes: string[];
  /** The optional files that were written, such as the plot. */
  files: string[];
  published: typeof PUBLISHED;
}
