import { round, sum } from "../../support/numbers.js";
import { countScored, type Item } from "../items.js";
import { metricInfo, metricNames, type Score, toScore } from "../metrics.js";
import { differenceInterval } from "../statistics/intervals.js";

export type Pair = [a: Item, b: Item];

/** One metric's means and paired difference, over the shared items that have it in both runs. */
export interface Difference {
  a: number;
  b: number;
  /** B minus A. */
  difference: Score;
}

/** An item that one run gets right in most samples, and the other wrong in most. */
export interface Flip {
  id: string;
  question: string;
  /** The share of the item's samples that are correct in each run. */
  a: number;
  b: number;
}

export function pairItems(a: readonly Item[], b: readonly Item[]): Pair[] {
  const byKey = new Map(b.map((item) => [item.key, item]));
  return a.flatMap((item): Pair[] => {
    const other = byKey.get(item.key);
    return other ? [[item, other]] : [];
  });
}

export function computeDifferences(pairs: readonly Pair[]): Record<string, Difference> {
  const entries = metricNames(pairs.flat()).flatMap((name) => {
    const shared = pairs.filter((pair) => pair.every(({ scores }) => name in scores));
    if (shared.length === 0) return [];
    const [a, b] = [0, 1].map((side) => round(sum(shared.map((pair) => pair[side].scores[name])) / shared.length, 6));
    const changes = shared.map(([first, second]) => ({
      cluster: first.cluster,
      value: second.scores[name] - first.scores[name],
    }));
    return [[name, { a, b, difference: toScore(differenceInterval(changes, metricInfo(name).scale), shared.length) }]];
  });
  return Object.fromEntries(entries);
}

/** Finds the items that only B gets right (`gained`) or only A (`lost`), with the largest changes first. */
export function findFlips(pairs: readonly Pair[]): { gained: Flip[]; lost: Flip[] } {
  // `graded` counts samples that got a score in place of right or wrong. Such an item cannot flip.
  const changes = pairs
    .filter((pair) => pair.every(({ verdicts }) => countScored(verdicts) > 0 && verdicts.graded === 0))
    .map((pair): Flip => {
      const [a, b] = pair.map(({ verdicts }) => round(verdicts.correct / countScored(verdicts), 6));
      return { id: pair[0].id, question: pair[0].question, a, b };
    })
    .sort((first, second) => Math.abs(second.b - second.a) - Math.abs(first.b - first.a));
  return {
    gained: changes.filter(({ a, b }) => a < 0.5 && b > 0.5),
    lost: changes.filter(({ a, b }) => a > 0.5 && b < 0.5),
  };
}
