import { type Alignment, f1 } from "../alignment.js";
import type { Comparison, Match } from "./comparison.js";
import type { Happening, Part, Story } from "./prepare-graph.js";

export interface OrderScore {
  /** Undefined where the reference orders nothing. */
  structuralF1: number | undefined;
  outOfOrder: Alignment["outOfOrder"];
}

/** What an event loses if it is on the wrong side of every other. */
const MISPLACED_LOSS = 1 / 3;
/** An event of this credit is surely the same one, and counts in full on the timeline. */
const SURE_CREDIT = 0.6;

/**
 * Checks every pair of matched events that both graphs order. It gives the share that are the right way round, and
 * the matches with their credit cut by the share that are not: in another place, an event is not quite the same event.
 */
export function checkPlaces(
  { ours, theirs }: Comparison,
  beats: readonly Match<Happening>[],
): { agreement: number; placed: Match<Happening>[] } {
  const earning = beats.filter(({ credit }) => credit > 0);
  let [allWrong, allStated] = [0, 0];
  const placed = beats.map((beat) => {
    let [wrong, stated, ordered] = [0, 0, 0];
    const [r, c] = [beat.ours[0].index, beat.theirs[0].index];
    for (const other of beat.credit > 0 ? earning : []) {
      const [otherR, otherC] = [other.ours[0].index, other.theirs[0].index];
      const [isBefore, isAfter] = [ours.timeline.precedes(r, otherR), ours.timeline.precedes(otherR, r)];
      const [saysBefore, saysAfter] = [theirs.timeline.hasPath(c, otherC), theirs.timeline.hasPath(otherC, c)];
      if (isBefore || isAfter) ordered++;
      // A doubtful match says little of the order.
      const weight = stepCredit(beat, other);
      if ((isBefore || isAfter) && (saysBefore || saysAfter)) stated += weight;
      if ((isBefore && saysAfter) || (isAfter && saysBefore)) wrong += weight;
    }
    allWrong += wrong;
    allStated += stated;
    // Leaving an event off the timeline is no safer than misplacing it.
    const misplaced = stated > 0 ? wrong / stated : Number(ordered > 0);
    return misplaced === 0
      ? beat
      : { ...beat, credit: beat.credit * (1 - MISPLACED_LOSS * misplaced), note: beat.note ?? "out of place" };
  });
  return { agreement: allStated === 0 ? 0 : 1 - allWrong / allStated, placed };
}

/**
 * Recall is the share of the reference's steps that the candidate keeps in order, so one missing edge costs one step.
 * Precision is the share of the candidate's steps that join matched events, times the `agreement` of all its
 * matched pairs. A ring puts nothing in order.
 */
export function scoreOrder({ ours, theirs }: Comparison, matchOf: Map<Part, Match>, agreement: number): OrderScore {
  const outOfOrder: OrderScore["outOfOrder"] = [];
  const ourSteps = countSteps(ours, matchOf, (from, to) => ours.timeline.precedes(from, to));
  if (ourSteps === 0) return { structuralF1: undefined, outOfOrder };

  let kept = 0;
  for (const [earlier, later] of matchedSteps(ours, matchOf)) {
    if (!ours.timeline.precedes(earlier.ours[0].index, later.ours[0].index)) continue;
    if (theirs.timeline.precedes(earlier.theirs[0].index, later.theirs[0].index)) kept += stepCredit(earlier, later);
    else outOfOrder.push({ earlier: earlier.ours[earlier.ours.length - 1].text, later: later.ours[0].text });
  }

  let joined = 0;
  for (const [earlier, later] of matchedSteps(theirs, matchOf)) joined += stepCredit(earlier, later);
  const strays = theirs.events.filter((event) => !matchOf.has(event) && !theirs.timeline.isLinked(event.index)).length;
  const theirSteps = countSteps(theirs, matchOf, () => true) + strays;

  const precision = Math.min(1, joined / Math.max(1, theirSteps)) * agreement;
  return { structuralF1: f1(precision, Math.min(1, kept / ourSteps)), outOfOrder };
}

function stepCredit(a: Match, b: Match): number {
  return Math.min(1, a.credit / SURE_CREDIT, b.credit / SURE_CREDIT);
}

/** Steps within a joined beat are left out. */
function countSteps(
  { events, timeline }: Story,
  matchOf: Map<Part, Match>,
  counts: (from: number, to: number) => boolean,
): number {
  let steps = 0;
  for (const [from, next] of timeline.next.entries()) {
    const match = matchOf.get(events[from]);
    for (const to of next) if (counts(from, to) && !(match && match === matchOf.get(events[to]))) steps++;
  }
  return steps;
}

/** Matched events that follow one another once the others are taken out. */
function* matchedSteps({ events, timeline }: Story, matchOf: Map<Part, Match>): Generator<[Match, Match]> {
  const earning = (index: number): Match | undefined => {
    const match = matchOf.get(events[index]);
    return match && match.credit > 0 ? match : undefined;
  };
  for (const { index } of events.toSorted((a, b) => a.position - b.position)) {
    const earlier = earning(index);
    if (!earlier) continue;
    for (const next of timeline.nextAmong(index, (event) => earning(event) !== undefined)) {
      const later = earning(next) as Match;
      if (later !== earlier) yield [earlier, later];
    }
  }
}
