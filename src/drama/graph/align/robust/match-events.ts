import { bestMatching } from "../assignment.js";
import { ramp } from "../thresholds.js";
import { type ActionPair, completeness } from "./compare-actions.js";
import type { Comparison, Match } from "./comparison.js";
import { joinNeighbours } from "./merge-events.js";
import { mentionCredit, peopleCredit } from "./people-credit.js";
import type { Entity, Happening, Story } from "./prepare-graph.js";

/** Pairs events for the greatest credit, and then lets a beat that one side tells in parts match as a whole. */
export function matchEvents(
  comparison: Comparison,
  actions: readonly ActionPair[],
  cast: readonly Match<Entity>[],
): Match<Happening>[] {
  const { ours, theirs, calibration } = comparison;
  const images = new Map(cast.map((match) => [match.theirs[0], match]));
  const weighed = actions.map((pair) => ({
    ...pair,
    weight: pair.weight * peopleCredit([ours.events[pair.row]], [theirs.events[pair.column]], images),
  }));
  const pairs = firstTellings(bestMatching(weighed), theirs);
  const used = new Set(pairs.flatMap(({ row, column }) => [ours.events[row], theirs.events[column]]));
  return pairs
    .sort((a, b) => b.weight - a.weight)
    .map((pair) => {
      const [r, c] = [ours.events[pair.row], theirs.events[pair.column]];
      const match = { ours: [r], theirs: [c], credit: pair.credit, note: pair.note };
      for (const side of pair.note ? [] : (["theirs", "ours"] as const)) {
        const whole = side === "theirs" ? r : c;
        const fits = (part: Happening): boolean =>
          !used.has(part) &&
          (side === "theirs" ? peopleCredit([r], [part], images) : peopleCredit([part], [c], images)) >=
            peopleCredit([r], [c], images) * 0.6;
        const { parts, gain } = joinNeighbours(comparison, side, match[side][0], whole, fits);
        if (parts.length === 1) continue;
        for (const part of parts) used.add(part);
        match[side] = parts;
        match.credit = ramp(pair.likeness + gain, calibration.actionFloor, calibration.actionFull);
        break;
      }
      const isJoined = match.ours.length + match.theirs.length > 2;
      const people = Math.min(
        peopleCredit(match.ours, match.theirs, images),
        isJoined ? 1 : mentionCredit(r, c, images, comparison),
      );
      const whole = isJoined ? 1 : completeness(r, c);
      const note = match.note ?? (people < 0.7 ? "the people differ" : whole < 1 ? "one side says more" : null);
      return { ...match, credit: match.credit * people * whole, note };
    });
}

/** Of an event that the candidate tells again, the first telling counts. A repeat cannot mend the order. */
function firstTellings(pairs: ActionPair[], { events }: Story): ActionPair[] {
  const keyOf = ({ sentenceAt, doers, recipients }: Happening): string =>
    `${sentenceAt} ${doers.map(({ index }) => index)} ${recipients.map(({ index }) => index)}`;
  const tellings = new Map<string, Happening[]>();
  for (const event of events) {
    const key = keyOf(event);
    tellings.set(key, [...(tellings.get(key) ?? []), event]);
  }
  const inOrder = (a: Happening, b: Happening): number => a.position - b.position;
  for (const twins of tellings.values()) {
    if (twins.length === 1) continue;
    const matched = pairs.filter(({ column }) => twins.includes(events[column]));
    if (matched.length === twins.length) continue;
    twins.sort(inOrder);
    matched.sort((a, b) => inOrder(events[a.column], events[b.column]));
    for (const [place, pair] of matched.entries()) pair.column = twins[place].index;
  }
  return pairs;
}
