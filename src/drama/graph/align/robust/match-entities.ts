import { differIn } from "../../language/people.js";
import { bestMatching, type Pair } from "../assignment.js";
import type { ActionPair } from "./compare-actions.js";
import { compareDescriptions, compareLabels, type LabelMatch } from "./compare-labels.js";
import { type Comparison, type Match, tieBreak } from "./comparison.js";
import type { Entity, GraphEvent, Link } from "./prepare-graph.js";

/** Two entities share an event if both take part in its two versions. This weight is too small to outweigh equal labels. */
const SHARED_EVENTS_WEIGHT = 0.35;
/** Credit is a match's score from 0 to 1. Shared events restore what a loose description costs, except for this fraction. */
const PERMANENT_LOSS = 0.15;
/** The credit for a character with an unrelated description who takes part in three or more of the same events. */
const EVENTS_ONLY_CREDIT = 0.7;
/** Scales the credit of a character with the right name, but the description of someone else. */
const WRONG_DESCRIPTION_CREDIT = 0.4;

type EntityPair = Pair & { credit: number; labels: LabelMatch };

/**
 * Maps characters, props and scenes one to one, for the whole graph. Labels decide. Where they leave a choice, entities
 * that are linked in the same way to similar events (as their agent, say) are paired.
 */
export function matchEntities(comparison: Comparison, likelyEvents: readonly ActionPair[]): Match<Entity>[] {
  const { ref, cand } = comparison;
  const shared = countSharedEvents(comparison, likelyEvents);
  const pairs: EntityPair[] = [];
  for (const r of ref.entities) {
    for (const c of cand.entities) {
      const labels = compareLabels(r, c, comparison);
      const inCommon = shared[r.index * cand.entities.length + c.index];
      if (labels.credit === 0 && !(labels.mayBeSamePerson && inCommon > 1)) continue;
      const sharedFraction = (2 * inCommon) / (r.links.length + c.links.length || 1);
      const labelWeight = labels.credit * labels.penaltyFactor + labels.confidence;
      const weight = labelWeight + SHARED_EVENTS_WEIGHT * sharedFraction + tieBreak(r, c);
      // Each shared event makes it likelier that a loose description means the same entity. A name needs no such support.
      const loss = 1 - labels.credit;
      const credit = labels.isByName
        ? labels.credit
        : 1 - PERMANENT_LOSS * loss - (1 - PERMANENT_LOSS) * loss ** (1 + inCommon * sharedFraction);
      const byEvents = labels.mayBeSamePerson
        ? EVENTS_ONLY_CREDIT * sharedFraction * Math.min(1, (inCommon - 1) / 2)
        : 0;
      const finalCredit = Math.max(credit, byEvents) * labels.penaltyFactor;
      pairs.push({ row: r.index, column: c.index, weight, credit: finalCredit, labels });
    }
  }
  const chosen = bestMatching(pairs);
  const taken = new Set(chosen.map(({ row }) => row));
  const leftOver = pairs.filter(({ row, labels }) => labels.isVague && !taken.has(row));
  return chosen.map((pair) => {
    const [r, c] = [ref.entities[pair.row], cand.entities[pair.column]];
    const match = { ref: [r], cand: [c], credit: pair.credit, note: pair.labels.note };
    const isAmbiguous = pair.labels.isVague && r.kind === "character";
    const others = isAmbiguous ? leftOver.filter(({ column }) => column === pair.column).length : 0;
    if (others > 0) return { ...match, credit: pair.credit / (1 + others), note: `fits ${1 + others} characters` };
    if (pair.labels.isByName && describesSomeoneElse(r, c, comparison))
      return { ...match, credit: pair.credit * WRONG_DESCRIPTION_CREDIT, note: "the role is another's" };
    return match;
  });
}

/** For each pair of entities, the total credit of the matching events to which both have the same relation. */
function countSharedEvents({ ref, cand }: Comparison, likelyEvents: readonly ActionPair[]): Float64Array {
  const shared = new Float64Array(ref.entities.length * cand.entities.length);
  const otherEnd = ({ from, to }: Link, event: GraphEvent): Entity | GraphEvent => (from === event ? to : from);
  for (const { row, column, credit } of likelyEvents) {
    const [r, c] = [ref.events[row], cand.events[column]];
    for (const refLink of r.links) {
      for (const candLink of c.links) {
        const [x, y] = [otherEnd(refLink, r), otherEnd(candLink, c)];
        const isSameRelation = refLink.relation === candLink.relation && (refLink.from === r) === (candLink.from === c);
        if (isSameRelation && x.kind !== "event" && y.kind !== "event")
          shared[x.index * cand.entities.length + y.index] += credit;
      }
    }
  }
  return shared;
}

/** Whether `c` has another gender, or a description that fits another character of the reference better than `r`. */
function describesSomeoneElse(r: Entity, c: Entity, comparison: Comparison): boolean {
  if (differIn("gender", r.label.traits, c.label.traits)) return true;
  const threshold = Math.max(0.45, compareDescriptions(r, c, comparison).confidence + 0.3);
  return comparison.ref.entities.some(
    (other) =>
      other !== r && other.kind === "character" && compareDescriptions(other, c, comparison).confidence >= threshold,
  );
}
