import type { Tooth } from "../../../memento/kv/replay.js";

/** One block of a reasoning trace, and its memento: the summary that stays in the KV cache when the block is evicted. */
export interface ShownBlock {
  text: string;
  memento: string;
  /** The dataset's memento if a reviewer has edited it, and otherwise null. */
  original: string | null;
  /** Facts that later text reuses but the memento omits. */
  lost: string[];
  /** The memento's numbers that have no earlier source. */
  invented: string[];
  /** How many of the block's facts later text reuses. */
  reused: number;
  /** Each sentence's length in characters, and its score as a place to end a block. */
  sentences: { length: number; score: number | null }[] | null;
  /** An LLM judge's score of the memento, with a `mark` out `of` a maximum for each criterion. */
  judge: { score: number; marks: { name: string; mark: number; of: number }[]; feedback: string } | null;
  rewrites: number;
}

/** The KV cache's size through one response, after `prompt` tokens. The blocks' positions count the response's tokens. */
export interface CacheTimeline {
  prompt: number;
  /** The stretches between evictions, in each of which the cache grows by one token per step. */
  teeth: Tooth[];
  blocks: { start: number; end: number; mementoEnd: number; evictedAt: number | null }[];
}

export interface TraceDetail {
  problem: string;
  answer: string;
  tags: string[];
  blocks: ShownBlock[];
  cache: CacheTimeline;
}
