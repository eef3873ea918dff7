import type { Verdicts } from "../../../evaluation/items.js";
import type { Panel } from "../../api.js";
import type { TraceDetail } from "../mementos/trace-detail.js";

export interface ItemDetail {
  /** Finds its samples. */
  group: string;
  verdicts: Verdicts;
  scores: [label: string, value: string][];
}

export interface SampleDetail {
  question: string;
  options: string[];
  gold: string | null;
  verdict: string;
  facts: [label: string, value: string][];
  /** A response with blocks is a `trace`; a rollout has its `parts`, and any other is one part. */
  trace: TraceDetail | null;
  parts: [label: string, text: string][];
  /** Of a sample on a clip. */
  clip: { videoId: string; hasVideo: boolean; reference: string | null; caption: string | null } | null;
}

export interface PairedItem {
  id: string;
  question: string;
  /** Its row in each run's items, and its score there. */
  numbers: [number, number];
  values: [string, string];
  change: string;
  /** Of B less A. */
  sign: number;
}

export interface ShownComparison {
  panels: Panel[];
  /** The metric whose items are listed, the largest changes first. */
  metric: { name: string; label: string };
  items: PairedItem[];
  counts: { higher: number; lower: number; same: number };
  pageSize: number;
}
