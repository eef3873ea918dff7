import { sum } from "../../../support/numbers.js";
import type { CachePlan } from "../../kinds/mementos/trace-detail.js";

export type Seen = "unwritten" | "writing" | "kept" | "evicted";

/** What the KV cache holds after a given number of generated tokens. */
export interface Sight {
  held: number;
  blocks: { text: Seen; memento: Seen }[];
  isAnswering: boolean;
}

export function stepsOf({ teeth }: CachePlan): number {
  return sum(teeth.map(({ steps }) => steps));
}

export function sightAt({ teeth, blocks }: CachePlan, step: number): Sight {
  let [held, passed] = [0, 0];
  for (const { from, steps } of teeth) {
    if (passed <= step) held = from + Math.min(steps, step - passed);
    passed += steps;
  }
  const seen = (start: number, end: number): Seen => (step <= start ? "unwritten" : step < end ? "writing" : "kept");
  return {
    held,
    blocks: blocks.map(({ start, end, mementoEnd, evictedAt }) => ({
      text: evictedAt !== null && step >= evictedAt ? "evicted" : seen(start, end),
      memento: seen(end, mementoEnd),
    })),
    isAnswering: step > (blocks.at(-1)?.mementoEnd ?? 0),
  };
}

/** Lists in words what the model can still attend to. */
export function describeSight({ blocks, isAnswering }: Sight): string {
  const numbers = (test: (block: Sight["blocks"][number]) => boolean): number[] =>
    blocks.flatMap((block, at) => (test(block) ? at + 1 : []));
  const named = (noun: string, all: number[]): string[] =>
    all.length === 0 ? [] : [all.length === 1 ? `${noun} ${all[0]}` : `${noun}s ${all[0]} to ${all.at(-1)}`];
  const parts = [
    "the problem",
    ...named(
      "memento",
      numbers(({ memento }) => memento === "kept"),
    ),
    ...named(
      "block",
      numbers(({ text }) => text === "kept"),
    ),
    ...named(
      "block",
      numbers(({ text }) => text === "writing"),
    ).map((part) => `${part} so far`),
    ...named(
      "memento",
      numbers(({ memento }) => memento === "writing"),
    ).map((part) => `${part} so far`),
    ...(isAnswering ? ["the answer so far"] : []),
  ];
  return new Intl.ListFormat("en-GB").format(parts);
}
