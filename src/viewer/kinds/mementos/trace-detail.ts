import type { Tooth } from "../../../memento/kv/replay.js";

export interface ShownBlock {
  text: string;
  memento: string;
  /** The dataset's own memento, where the review has another. */
  original: string | null;
  /** What later text reuses and the memento lacks, and the memento's numbers that nothing before it has. */
  lost: string[];
  invented: string[];
  reused: number;
  /** Each sentence's length, and the score of the gap after it. */
  sentences: { length: number; score: number | null }[] | null;
  judge: { score: number; marks: { name: string; mark: number; of: number }[]; feedback: string } | null;
  rewrites: number;
}

/** Places are counts of the response's tokens. */
export interface CachePlan {
  prompt: number;
  teeth: Tooth[];
  blocks: { start: number; end: number; mementoEnd: number; evictedAt: number | null }[];
}

export interface TraceDetail {
  problem: string;
  answer: string;
  tags: string[];
  blocks: ShownBlock[];
  cache: CachePlan;
}
