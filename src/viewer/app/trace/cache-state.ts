import { sum } from "../../../support/numbers.js";
import type { CacheTimeline } from "../../kinds/mementos/trace-detail.js";

type SpanState = "unwritten" | "writing" | "kept" | "evicted";

/** What the KV cache holds at one step. A reasoning block's `text` is evicted after its `memento` (summary) is written. */
export interface CacheState {
  tokens: number;
  blocks: { text: SpanState; memento: SpanState }[];
  isAnswering: boolean;
}

/** Counts the generated tokens. A tooth is the run of `steps` between two evictions, and starts at `from` cached tokens. */
export function totalSteps({ teeth }: CacheTimeline): number {
  return sum(teeth.map(({ steps }) => steps));
}

export function cacheStateAt({ teeth, blocks }: CacheTimeline, step: number): CacheState {
  let [tokens, passed] = [0, 0];
  for (const { from, steps } of teeth) {
    if (passed <= step) tokens = from + Math.min(steps, step - passed);
    passed += steps;
  }
  const spanState = (start: number, end: number): SpanState =>
    step <= start ? "unwritten" : step < end ? "writing" : "kept";
  return {
    tokens,
    blocks: blocks.map(({ start, end, mementoEnd, evictedAt }) => ({
      text: evictedAt !== null && step >= evictedAt ? "evicted" : spanState(start, end),
      memento: spanState(end, mementoEnd),
    })),
    isAnswering: step > (blocks.at(-1)?.mementoEnd ?? 0),
  };
}

/** Lists in words what the model can still attend to. */
export function describeCacheState({ blocks, isAnswering }: CacheState): string {
  const inState = (part: "text" | "memento", state: SpanState): string[] => {
    const noun = part === "text" ? "block" : part;
    const numbers = blocks.flatMap((block, at) => (block[part] === state ? at + 1 : []));
    if (numbers.length === 0) return [];
    const name = numbers.length === 1 ? `${noun} ${numbers[0]}` : `${noun}s ${numbers[0]} to ${numbers.at(-1)}`;
    return [state === "writing" ? `${name} so far` : name];
  };
  const parts = [
    "the problem",
    ...inState("memento", "kept"),
    ...inState("text", "kept"),
    ...inState("text", "writing"),
    ...inState("memento", "writing"),
    ...(isAnswering ? ["the answer so far"] : []),
  ];
  return new Intl.ListFormat("en-GB").format(parts);
}
