import type { Verdicts } from "../items.js";
import type { Difference, Flip } from "./pair-items.js";

export interface ComparedRun {
  folder: string;
  model: string | null;
  /** All that it has, shared or not. */
  items: number;
  /** On the shared items. */
  verdicts: Verdicts;
  departures: string[];
}

export interface Comparison {
  /** The name of the job that made both runs. */
  job: string;
  a: ComparedRun;
  b: ComparedRun;
  shared_items: number;
  /** By metric, as in the runs' `scores`. */
  scores: Record<string, Difference>;
  /** `gained` are right in B alone, and `lost` in A alone. */
  flips: { gained: Flip[]; lost: Flip[] };
  /** Those that differ. Null is one that is not set. */
  settings: Record<string, { a: unknown; b: unknown }>;
  /** What makes the comparison less than fair. */
  warnings: string[];
  plot: string | null;
}
