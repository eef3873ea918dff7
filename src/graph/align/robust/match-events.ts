import { dot, type Vector } from "../../../models/embeddings/cosines.js";
import { sum } from "../../../support/numbers.js";
import { conflictOf } from "../../language/stance.js";
import { bestMatching, type Pair } from "../assignment.js";
import { ramp } from "../thresholds.js";
import { type Comparison, type Match, tieBreak } from "./comparison.js";
import type { Entity, Happening, Story } from "./story.js";

const CREDIT = {
  opposite: 0.2,
  /** For the right action by the wrong people. */
  wrongPeople: 0.15,
  /** An event with no doer counts as a guess at one would. */
  noDoer: 0.5,
};
/** How much better several events together must fit one beat than the best of them alone. */
const JOINING_GAIN = 0.02;
const MOST_JOINED = 3;

export interface ActionPair extends Pair {
  likeness: number;
  credit: number;
  note: string | null;
}

/** The pairs of events that may be one action, whoever does it. */
export function compareActions(comparison: Comparison): ActionPair[] {
  const { actionFloor, actionFull } = comparison.calibration;
  const pairs: ActionPair[] = [];
  for (const r of comparison.ours.events) {
    for (const c of comparison.theirs.events) {
      const likeness = comparison.likeness(r, c);
      if (likeness <= actionFloor && likeness < 1) continue;
      const conflict = conflictOf(r.stance, c.stance);
      const credit =
        ramp(likeness, actionFloor, actionFull) * (conflict === "negated" ? 0 : conflict ? CREDIT.opposite : 1);
      const note = conflict === "opposite" ? "the opposite action" : (conflict ?? null);
      // A plain denial keeps its place, so that the event it denies cannot earn credit from a looser match.
      const standing = conflict === "negated" ? ramp(likeness, actionFull, 1) : credit;
      const worth =
        standing * (1 + ramp(likeness, actionFloor, 1) + 0.2 * (1 - Math.abs(r.position - c.position))) +
        tieBreak(r, c);
      if (standing > 0) pairs.push({ row: r.index, column: c.index, worth, likeness, credit, note });
    }
  }
  return pairs;
}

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
    worth: pair.worth * peopleCredit([ours.events[pair.row]], [theirs.events[pair.column]], images),
  }));
  const pairs = firstTellings(bestMatching(weighed), theirs);
  const used = new Set(pairs.flatMap(({ row, column }) => [ours.events[row], theirs.events[column]]));
  return pairs
    .sort((a, b) => b.worth - a.worth)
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
      const people = peopleCredit(match.ours, match.theirs, images);
      return {
        ...match,
        credit: match.credit * people,
        note: match.note ?? (people < 0.7 ? "the people differ" : null),
      };
    });
}

function peopleCredit(ours: Happening[], theirs: Happening[], images: Map<Entity, Match<Entity>>): number {
  const all = (events: Happening[], part: "doers" | "recipients"): Entity[] =>
    events.length === 1 ? events[0][part] : [...new Set(events.flatMap((event) => event[part]))];
  let [total, compared] = [0, 0];
  for (const [part, otherPart] of PARTS) {
    const [wanted, given] = [all(ours, part), all(theirs, part)];
    if (wanted.length === 0 || (given.length === 0 && part === "recipients")) continue;
    compared++;
    if (given.length === 0) total += CREDIT.noDoer;
    for (const person of given) {
      const match = images.get(person);
      if (!match || !wanted.includes(match.ours[0])) continue;
      const isHedge = all(theirs, otherPart).includes(person) && !all(ours, otherPart).includes(match.ours[0]);
      if (!isHedge) total += match.credit / given.length;
    }
  }
  return compared === 0 ? 1 : CREDIT.wrongPeople + ((1 - CREDIT.wrongPeople) * total) / compared;
}

const PARTS = [
  ["doers", "recipients"],
  ["recipients", "doers"],
] as const;

/** Of an event that the candidate tells again, the first telling counts. A repeat cannot mend the order. */
function firstTellings(pairs: ActionPair[], { events }: Story): ActionPair[] {
  const keyOf = ({ sentenceAt, doers, recipients }: Happening): string =>
    `${sentenceAt} ${doers.map(({ index }) => index)} ${recipients.map(({ index }) => index)}`;
  const tellings = new Map<string, Happening[]>();
  for (const event of events) tellings.set(keyOf(event), [...(tellings.get(keyOf(event)) ?? []), event]);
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

/** Grows one event along its timeline, while a neighbour helps to say what `whole` says. */
function joinNeighbours(
  comparison: Comparison,
  side: "ours" | "theirs",
  first: Happening,
  whole: Happening,
  fits: (part: Happening) => boolean,
): { parts: Happening[]; gain: number } {
  const [own, other] =
    side === "ours" ? [comparison.reference, comparison.candidate] : [comparison.candidate, comparison.reference];
  const { events, timeline } = own.graph;
  const target = other.vectors[whole.sentenceAt];
  const vectorOf = (event: Happening): Vector => own.vectors[event.sentenceAt];
  const fitOf = (parts: Happening[]): number =>
    sum(parts.map((part) => dot(vectorOf(part), target))) /
    Math.sqrt(sum(parts.flatMap((a) => parts.map((b) => dot(vectorOf(a), vectorOf(b))))));
  let parts = [first];
  let [fit, gain] = [Number.NaN, 0];
  while (parts.length < MOST_JOINED) {
    const [start, end] = [parts[0].index, parts[parts.length - 1].index];
    const options = events
      .filter((event) => timeline.next[end].includes(event.index) || timeline.next[event.index].includes(start))
      .filter((event) => !parts.includes(event) && fits(event) && !conflictOf(event.stance, whole.stance))
      .map((event) => (timeline.next[end].includes(event.index) ? [...parts, event] : [event, ...parts]))
      .map((grown) => ({ grown, fit: fitOf(grown) }))
      .sort((a, b) => b.fit - a.fit);
    if (options.length === 0) break;
    if (parts.length === 1) fit = fitOf(parts);
    if (!(options[0].fit >= fit + JOINING_GAIN)) break;
    gain += options[0].fit - fit;
    ({ grown: parts, fit } = options[0]);
  }
  return { parts, gain };
}
