import { join } from "node:path";
import { JsonlWriter } from "../datasets/jsonl-writer.js";
import { sum } from "../support/numbers.js";

export const SAMPLES_FILE = "samples.jsonl";
export const ITEMS_FILE = "items.jsonl";
export const RESULTS_FILE = "results.md";

/**
 * The outcome of one sample. `unparsed` states no answer, and scores as wrong. `failed` is not the model's fault, and
 * is left out of every score. `graded` is a summary or a caption with a numeric score. `ungraded` is code whose tests
 * have not been run.
 */
export type Verdict = "correct" | "wrong" | "unparsed" | "graded" | "ungraded" | "failed";

export type VerdictCounts = Record<Verdict, number>;

/** A row of `items.jsonl`: a problem or a question, over all its samples. */
export interface Item {
  id: string;
  /** A hash of the question, by which two runs find the items that they share. */
  key: string;
  /** Items of one cluster, such as the questions on one clip, are not treated as independent. */
  cluster: string;
  type: string;
  /** The question and the gold answer are cut to a short excerpt. */
  question: string;
  gold: string | null;
  verdicts: VerdictCounts;
  /** Scores by metric name. A metric is absent if the item has too few samples for it. */
  scores: Record<string, number>;
  /** The peak KV cache of each correct sample, in tokens, with and without eviction. */
  correct_peaks?: { evicted: number[]; full: number[] };
  category?: string | null;
  task_type?: string | null;
  language?: string;
}

export function emptyVerdictCounts(): VerdictCounts {
  return { correct: 0, wrong: 0, unparsed: 0, graded: 0, ungraded: 0, failed: 0 };
}

export function totalVerdicts(items: readonly Item[]): VerdictCounts {
  const totals = emptyVerdictCounts();
  for (const name of Object.keys(totals) as Verdict[]) totals[name] = sum(items.map(({ verdicts }) => verdicts[name]));
  return totals;
}

/** Counts the samples that contribute to a score. */
export function countScored({ correct, wrong, unparsed, graded }: VerdictCounts): number {
  return correct + wrong + unparsed + graded;
}

/** The most common number of samples per item, failed samples included. */
export function typicalSampleCount(items: readonly Pick<Item, "verdicts">[]): number {
  const counts = new Map<number, number>();
  for (const { verdicts } of items) {
    const samples = sum(Object.values(verdicts));
    counts.set(samples, (counts.get(samples) ?? 0) + 1);
  }
  return [...counts].sort(([a, countA], [b, countB]) => countB - countA || a - b)[0]?.[0] ?? 0;
}

export function writeItems(folder: string, items: readonly Item[]): void {
  const file = new JsonlWriter(join(folder, ITEMS_FILE));
  try {
    for (const item of items) file.write(item);
  } finally {
    file.close();
  }
}
