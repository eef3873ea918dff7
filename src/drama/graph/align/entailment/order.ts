import type { Story } from "./story.js";

/** A claim of the reference that the candidate supports: its sentence in each story, and the credit that it earned. */
export interface Placed {
  reference: number;
  candidate: number;
  credit: number;
}

export interface OrderScore {
  /** The share of pairs that are in the reference's order. Undefined if the reference orders no two of the claims. */
  order: number | undefined;
  /** For each claim, the share of its pairs that are not. */
  misplaced: number[];
}

/**
 * Compares the order of every two claims that the reference orders, weighted by their credits. Two claims of one sentence
 * are in order, since "he leaves after she cries" names the later event first. Two events that a candidate graph leaves
 * in neither order, or in a cycle, are not.
 */
export function scoreOrder(placed: Placed[], reference: Story, candidate: Story): OrderScore {
  const tallies = placed.map(() => ({ all: 0, wrong: 0 }));
  for (const [first, earlier] of placed.entries()) {
    for (const [second, later] of placed.entries()) {
      if (!reference.precedes(earlier.reference, later.reference)) continue;
      const weight = earlier.credit * later.credit;
      const wrong = weight * wrongness(earlier, later, candidate);
      for (const tally of [tallies[first], tallies[second]]) {
        tally.all += weight;
        tally.wrong += wrong;
      }
    }
  }
  const [all, wrong] = tallies.reduce(([a, w], tally) => [a + tally.all, w + tally.wrong], [0, 0]);
  return {
    order: all > 0 ? 1 - wrong / all : undefined,
    misplaced: tallies.map((tally) => (tally.all > 0 ? tally.wrong / tally.all : 0)),
  };
}

export function wrongness(earlier: Placed, later: Placed, candidate: Story): number {
  if (earlier.candidate === later.candidate || candidate.precedes(earlier.candidate, later.candidate)) return 0;
  return candidate.precedes(later.candidate, earlier.candidate) ? 1 : 0.5;
}
