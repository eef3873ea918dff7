import { type Alignment, f1 } from "../alignment.js";
import type { Comparison, Match } from "./comparison.js";
import type { GraphEvent, GraphNode, PreparedGraph } from "./prepare-graph.js";

export interface OrderScore {
  /** Undefined if the reference has no timeline. */
  structuralF1: number | undefined;
  outOfOrder: Alignment["outOfOrder"];
}

/** The fraction of its credit that an event loses if it is out of order with every other event. */
const MISPLACED_LOSS = 1 / 3;
/** A match's credit is its quality, from 0 to 1. With at least this much, it has full weight when the order is scored. */
const SURE_CREDIT = 0.6;

/**
 * Checks the order of every pair of matched events that both graphs order. `agreement` is the fraction in the right
 * order. `placed` is all the matches, each with its credit reduced by how often it is out of order.
 */
export function penalizeMisplaced(
  { ref, cand }: Comparison,
  matches: readonly Match<GraphEvent>[],
): { agreement: number; placed: Match<GraphEvent>[] } {
  const credited = matches.filter(({ credit }) => credit > 0);
  let [allWrong, allOrderedByBoth] = [0, 0];
  const placed = matches.map((match) => {
    let [wrong, orderedByBoth, orderedByReference] = [0, 0, 0];
    const [r, c] = [match.ref[0].index, match.cand[0].index];
    for (const other of match.credit > 0 ? credited : []) {
      const [otherR, otherC] = [other.ref[0].index, other.cand[0].index];
      const [isBefore, isAfter] = [ref.timeline.precedes(r, otherR), ref.timeline.precedes(otherR, r)];
      const [saysBefore, saysAfter] = [cand.timeline.hasPath(c, otherC), cand.timeline.hasPath(otherC, c)];
      if (isBefore || isAfter) orderedByReference++;
      // A match of low credit is weak evidence about the order.
      const weight = stepCredit(match, other);
      if ((isBefore || isAfter) && (saysBefore || saysAfter)) orderedByBoth += weight;
      if ((isBefore && saysAfter) || (isAfter && saysBefore)) wrong += weight;
    }
    allWrong += wrong;
    allOrderedByBoth += orderedByBoth;
    // An event that is left off the timeline counts as misplaced, so that omitting edges gains nothing.
    const misplaced = orderedByBoth > 0 ? wrong / orderedByBoth : Number(orderedByReference > 0);
    return misplaced === 0
      ? match
      : { ...match, credit: match.credit * (1 - MISPLACED_LOSS * misplaced), note: match.note ?? "out of place" };
  });
  return { agreement: allOrderedByBoth === 0 ? 0 : 1 - allWrong / allOrderedByBoth, placed };
}

/**
 * Computes the structural F1 over steps, which are timeline edges. Recall is the fraction of the reference's steps that
 * the candidate keeps in order. Precision is the fraction of the candidate's steps that join matched events, times
 * `agreement`. Events in a cycle count as neither before nor after each other.
 */
export function scoreOrder({ ref, cand }: Comparison, matchOf: Map<GraphNode, Match>, agreement: number): OrderScore {
  const outOfOrder: OrderScore["outOfOrder"] = [];
  const refSteps = countSteps(ref, matchOf, (from, to) => ref.timeline.precedes(from, to));
  if (refSteps === 0) return { structuralF1: undefined, outOfOrder };

  let kept = 0;
  for (const [earlier, later] of matchedSteps(ref, matchOf)) {
    if (!ref.timeline.precedes(earlier.ref[0].index, later.ref[0].index)) continue;
    if (cand.timeline.precedes(earlier.cand[0].index, later.cand[0].index)) kept += stepCredit(earlier, later);
    else outOfOrder.push({ earlier: earlier.ref[earlier.ref.length - 1].text, later: later.ref[0].text });
  }

  let joined = 0;
  for (const [earlier, later] of matchedSteps(cand, matchOf)) joined += stepCredit(earlier, later);
  const unconnected = cand.events.filter((event) => !matchOf.has(event) && !cand.timeline.isLinked(event.index)).length;
  const candSteps = countSteps(cand, matchOf, () => true) + unconnected;

  const precision = Math.min(1, joined / Math.max(1, candSteps)) * agreement;
  return { structuralF1: f1(precision, Math.min(1, kept / refSteps)), outOfOrder };
}

function stepCredit(a: Match, b: Match): number {
  return Math.min(1, a.credit / SURE_CREDIT, b.credit / SURE_CREDIT);
}

/** Counts the timeline edges that `accepts` selects, except those inside one merged event. */
function countSteps(
  { events, timeline }: PreparedGraph,
  matchOf: Map<GraphNode, Match>,
  accepts: (from: number, to: number) => boolean,
): number {
  let steps = 0;
  for (const [from, next] of timeline.next.entries()) {
    const match = matchOf.get(events[from]);
    for (const to of next) if (accepts(from, to) && !(match && match === matchOf.get(events[to]))) steps++;
  }
  return steps;
}

/** Yields the matches that are consecutive on the timeline once unmatched events are skipped. */
function* matchedSteps({ events, timeline }: PreparedGraph, matchOf: Map<GraphNode, Match>): Generator<[Match, Match]> {
  const credited = (index: number): Match | undefined => {
    const match = matchOf.get(events[index]);
    return match && match.credit > 0 ? match : undefined;
  };
  for (const { index } of events.toSorted((a, b) => a.position - b.position)) {
    const earlier = credited(index);
    if (!earlier) continue;
    for (const next of timeline.nextAmong(index, (event) => credited(event) !== undefined)) {
      const later = credited(next) as Match;
      if (later !== earlier) yield [earlier, later];
    }
  }
}
