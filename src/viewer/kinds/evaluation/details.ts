// The JSON for the viewer's evaluation pages. An item is one question, and a sample is one response to it.
import type { VerdictCounts } from "../../../evaluation/items.js";
import type { Panel } from "../../api.js";
import type { ShownAlignment, ShownClaim } from "../drama/details.js";
import type { TraceDetail } from "../mementos/trace-detail.js";

export interface ItemDetail {
  /** The `group` filter that selects this item's samples. */
  group: string;
  verdicts: VerdictCounts;
  scores: [label: string, value: string][];
}

export interface SampleDetail {
  /** Null for a plain caption, which answers no question. */
  question: string | null;
  options: string[];
  gold: string | null;
  verdict: string;
  facts: [label: string, value: string][];
  /** `trace` is set if the reasoning is in summarised blocks. `parts` has a video answer's sections, or the raw response. */
  trace: TraceDetail | null;
  parts: [label: string, text: string][];
  /** Set if the sample is about a video clip. `reference` is the dataset's caption, and `caption` is the model's. */
  clip: { videoId: string; hasVideo: boolean; reference: string | null; caption: string | null } | null;
  /** The checked claims of its caption, as they were scored. `events` are those that its reference lists. */
  alignment: ShownAlignment | null;
  events: ShownClaim[];
}

export interface PairedItem {
  id: string;
  question: string;
  /** The item's row number in runs A and B. `values` holds its score in each. */
  numbers: [number, number];
  values: [string, string];
  change: string;
  /** The sign of B minus A. */
  sign: number;
}

export interface ShownComparison {
  panels: Panel[];
  /** The metric by which `items` is sorted, largest change first. */
  metric: { name: string; label: string };
  items: PairedItem[];
  counts: { higher: number; lower: number; same: number };
  pageSize: number;
}
