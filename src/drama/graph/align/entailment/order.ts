import type { Story } from "./story.js";

/** Where the candidate tells one of the reference's claims, and the credit that it earned. */
export interface Placed {
  claim: number;
  credit: number;
}

export interface OrderScore {
  /** The share of pairs that are in the reference's order. Null if the reference has no order. */
  order: number | null;
  /** For each of the reference's claims, the share of its pairs that are not. */
  misplaced: number[];
  /** Neighbours among the reference's claims that the candidate turns round. */
  reversed: [earlier: number, later: number][];
}

/** With less credit, a claim was not really told, and where it was looked for says nothing about order. */
const TOLD = 0.3;

/** Compares the order of every two claims that the reference orders, each pair weighted by its credits. */
export function scoreOrder(placed: Placed[], reference: Story, candidate: Story): OrderScore {
  const told = [...placed.keys()].filter((at) => placed[at].credit >= TOLD);
  const disorder = (earlier: number, later: number): number =>
    candidate.disorder(placed[earlier].claim, placed[later].claim);
  const tallies = placed.map(() => ({ all: 0, wrong: 0 }));
  const total = { all: 0, wrong: 0 };
  for (const earlier of told) {
    for (const later of told) {
      if (!reference.precedes(earlier, later)) continue;
      const weight = placed[earlier].credit * placed[later].credit;
      const wrong = weight * disorder(earlier, later);
      for (const tally of [total, tallies[earlier], tallies[later]]) {
        tally.all += weight;
        tally.wrong += wrong;
      }
    }
  }
  const wrongShare = ({ all, wrong }: typeof total): number => (all > 0 ? wrong / all : 0);
  const hasOrder =
    total.all > 0 || placed.some((_, earlier) => placed.some((_, later) => reference.precedes(earlier, later)));
  const neighbours = told.slice(1).map((later, at): [number, number] => [told[at], later]);
  return {
    order: hasOrder ? 1 - wrongShare(total) : null,
    misplaced: tallies.map(wrongShare),
    reversed: neighbours.filter(
      ([earlier, later]) => reference.precedes(earlier, later) && disorder(earlier, later) > 0,
    ),
  };
}
