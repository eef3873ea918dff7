import { join } from "node:path";
import { JsonlWriter } from "../datasets/jsonl-writer.js";
import { sum } from "../support/numbers.js";

export const SAMPLES_FILE = "samples.jsonl";
export const ITEMS_FILE = "items.jsonl";
export const RESULTS_FILE = "results.md";

/**
 * What became of a sample. `unparsed` states no answer, and scores as a wrong one does. `failed` is no fault of the model's,
 * and is left out of every score. A summary is `graded`; code is `ungraded` until its grades are given.
 */
export type Verdict = "correct" | "wrong" | "unparsed" | "graded" | "ungraded" | "failed";

export type Verdicts = Record<Verdict, number>;

/** A row of `items.jsonl`: a problem or a question, over all its samples. */
export interface Item {
  id: string;
  /** A hash of what is asked, by which two runs find the items that they share. */
  key: string;
  /** Items of one cluster are not independent. */
  cluster: string;
  type: string;
  /** The start of each. */
  question: string;
  gold: string | null;
  verdicts: Verdicts;
  /** By metric. One that the item has too few samples for is absent. */
  scores: Record<string, number>;
  /** The peak cache of each correct sample. */
  correct_peaks?: { evicted: number[]; full: number[] };
  task_type?: string | null;
  language?: string;
}

export function emptyVerdictCounts(): Verdicts {
  return { correct: 0, wrong: 0, unparsed: 0, graded: 0, ungraded: 0, failed: 0 };
}

export function totalVerdicts(items: readonly Item[]): Verdicts {
  const totals = emptyVerdictCounts();
  for (const name of Object.keys(totals) as Verdict[]) totals[name] = sum(items.map(({ verdicts }) => verdicts[name]));
  return totals;
}

/** The samples that count towards a score. */
export function scoredOf({ correct, wrong, unparsed, graded }: Verdicts): number {
  return correct + wrong + unparsed + graded;
}

/** The number of samples that most items have, failed ones too. */
export function typicalSampleCount(items: readonly Pick<Item, "verdicts">[]): number {
  const counts = new Map<number, number>();
  for (const { verdicts } of items) {
    const samples = sum(Object.values(verdicts));
    counts.set(samples, (counts.get(samples) ?? 0) + 1);
  }
  return [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || a - b)[0]?.[0] ?? 0;
}

export function writeItems(folder: string, items: readonly Item[]): void {
  const file = new JsonlWriter(join(folder, ITEMS_FILE));
  try {
    for (const item of items) file.write(item);
  } finally {
    file.close();
  }
}
