import { bestMatching } from "../assignment.js";
import { ramp } from "../thresholds.js";
import { type ActionPair, completeness } from "./compare-actions.js";
import type { Comparison, Match } from "./comparison.js";
import { mergeNeighbours } from "./merge-events.js";
import { mentionCredit, peopleCredit } from "./people-credit.js";
import type { Entity, GraphEvent, PreparedGraph } from "./prepare-graph.js";

/** Matches reference and candidate events one to one, then merges neighbours where one graph splits an event in parts. */
export function matchEvents(
  comparison: Comparison,
  actions: readonly ActionPair[],
  entityMatches: readonly Match<Entity>[],
): Match<GraphEvent>[] {
  const { ref, cand, calibration } = comparison;
  const entityMap = new Map(entityMatches.map((match) => [match.cand[0], match]));
  const weighted = actions.map((pair) => ({
    ...pair,
    weight: pair.weight * peopleCredit([ref.events[pair.row]], [cand.events[pair.column]], entityMap),
  }));
  const pairs = preferFirstOccurrences(bestMatching(weighted), cand);
  const used = new Set(pairs.flatMap(({ row, column }) => [ref.events[row], cand.events[column]]));
  return pairs
    .sort((a, b) => b.weight - a.weight)
    .map((pair) => {
      const [r, c] = [ref.events[pair.row], cand.events[pair.column]];
      const match = { ref: [r], cand: [c], credit: pair.credit, note: pair.note };
      for (const side of pair.note ? [] : (["cand", "ref"] as const)) {
        const whole = side === "cand" ? r : c;
        const fits = (part: GraphEvent): boolean =>
          !used.has(part) &&
          (side === "cand" ? peopleCredit([r], [part], entityMap) : peopleCredit([part], [c], entityMap)) >=
            peopleCredit([r], [c], entityMap) * 0.6;
        const { parts, gain } = mergeNeighbours(comparison, side, match[side][0], whole, fits);
        if (parts.length === 1) continue;
        for (const part of parts) used.add(part);
        match[side] = parts;
        match.credit = ramp(pair.similarity + gain, calibration.actionFloor, calibration.actionFull);
        break;
      }
      const isMerged = match.ref.length + match.cand.length > 2;
      const people = Math.min(
        peopleCredit(match.ref, match.cand, entityMap),
        isMerged ? 1 : mentionCredit(r, c, entityMap, comparison),
      );
      const coverage = isMerged ? 1 : completeness(r, c);
      const note = match.note ?? (people < 0.7 ? "the people differ" : coverage < 1 ? "one side says more" : null);
      return { ...match, credit: match.credit * people * coverage, note };
    });
}

/** Where the candidate repeats an event, matches its first occurrence, so that repeating cannot repair the order. */
function preferFirstOccurrences(pairs: ActionPair[], { events }: PreparedGraph): ActionPair[] {
  const keyOf = ({ sentenceAt, agents, targets }: GraphEvent): string =>
    `${sentenceAt} ${agents.map(({ index }) => index)} ${targets.map(({ index }) => index)}`;
  const occurrences = new Map<string, GraphEvent[]>();
  for (const event of events) {
    const key = keyOf(event);
    occurrences.set(key, [...(occurrences.get(key) ?? []), event]);
  }
  const inOrder = (a: GraphEvent, b: GraphEvent): number => a.position - b.position;
  for (const repeats of occurrences.values()) {
    if (repeats.length === 1) continue;
    const matched = pairs.filter(({ column }) => repeats.includes(events[column]));
    if (matched.length === repeats.length) continue;
    repeats.sort(inOrder);
    matched.sort((a, b) => inOrder(events[a.column], events[b.column]));
    for (const [place, pair] of matched.entries()) pair.column = repeats[place].index;
  }
  return pairs;
}
