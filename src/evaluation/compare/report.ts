import type { VerdictCounts } from "../items.js";
import type { Difference, Flip } from "./pair-items.js";

export interface ComparedRun {
  folder: string;
  model: string | null;
  /** The number of items in the run, shared or not. */
  items: number;
  /** Counted over the shared items only. */
  verdicts: VerdictCounts;
  /** The ways in which the run differs from the paper's evaluation protocol. */
  departures: string[];
}

export interface Comparison {
  /** The name of the job that made both runs. */
  job: string;
  a: ComparedRun;
  b: ComparedRun;
  shared_items: number;
  /** Keyed by metric name, like each run's `scores`. */
  scores: Record<string, Difference>;
  /** `gained` are right in B alone, and `lost` in A alone. */
  flips: { gained: Flip[]; lost: Flip[] };
  /** The settings that differ. Null means not set. */
  settings: Record<string, { a: unknown; b: unknown }>;
  /** Reasons why the comparison may be unfair. */
  warnings: string[];
  plot: string | null;
}
