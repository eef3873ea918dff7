import { differIn } from "../../language/people.js";
import { bestMatching, type Pair } from "../assignment.js";
import type { ActionPair } from "./compare-actions.js";
import { compareDescriptions, compareLabels, type Likeness } from "./compare-labels.js";
import { type Comparison, type Match, tieBreak } from "./comparison.js";
import type { Entity, Happening, Link } from "./prepare-graph.js";

/** Less than the lead that an exact label has, so that swapping two people's deeds never swaps the people. */
const CONTEXT_WEIGHT = 0.35;
/** The share of a description's shortfall that no deeds make up for. */
const LASTING_DOUBT = 0.15;
/** For someone who is described quite differently, but does the same three things or more. */
const DEEDS_ALONE_CREDIT = 0.7;
const WRONG_ROLE_CREDIT = 0.4;

type Candidate = Pair & { credit: number; likeness: Likeness };

/**
 * One mapping of characters, props and scenes, which holds for the whole graph. Labels decide; where they leave a
 * choice, it goes to those who take the same part in events that are alike.
 */
export function matchEntities(comparison: Comparison, likelyEvents: readonly ActionPair[]): Match<Entity>[] {
  const { ours, theirs } = comparison;
  const shared = sharedContext(comparison, likelyEvents);
  const candidates: Candidate[] = [];
  for (const r of ours.entities) {
    for (const c of theirs.entities) {
      const likeness = compareLabels(r, c, comparison);
      const deeds = shared[r.index * theirs.entities.length + c.index];
      if (likeness.credit === 0 && !(likeness.isPossible && deeds > 1)) continue;
      const context = (2 * deeds) / (r.links.length + c.links.length || 1);
      const weight = likeness.credit * likeness.ceiling + likeness.evidence + CONTEXT_WEIGHT * context + tieBreak(r, c);
      // Each deed in common is further reason to read a loose description as the same. A name needs none.
      const doubt = 1 - likeness.credit;
      const credit = likeness.isByName
        ? likeness.credit
        : 1 - LASTING_DOUBT * doubt - (1 - LASTING_DOUBT) * doubt ** (1 + deeds * context);
      const byDeeds = likeness.isPossible ? DEEDS_ALONE_CREDIT * context * Math.min(1, (deeds - 1) / 2) : 0;
      candidates.push({
        row: r.index,
        column: c.index,
        weight,
        credit: Math.max(credit, byDeeds) * likeness.ceiling,
        likeness,
      });
    }
  }
  const chosen = bestMatching(candidates);
  const taken = new Set(chosen.map(({ row }) => row));
  const leftOver = candidates.filter(({ row, likeness }) => likeness.isVague && !taken.has(row));
  return chosen.map((pair) => {
    const [r, c] = [ours.entities[pair.row], theirs.entities[pair.column]];
    const match = { ours: [r], theirs: [c], credit: pair.credit, note: pair.likeness.note };
    const others =
      pair.likeness.isVague && r.kind === "character"
        ? leftOver.filter(({ column }) => column === pair.column).length
        : 0;
    if (others > 0) return { ...match, credit: pair.credit / (1 + others), note: `fits ${1 + others} characters` };
    if (pair.likeness.isByName && hasWrongRole(r, c, comparison))
      return { ...match, credit: pair.credit * WRONG_ROLE_CREDIT, note: "the role is another's" };
    return match;
  });
}

function sharedContext({ ours, theirs }: Comparison, likelyEvents: readonly ActionPair[]): Float64Array {
  const shared = new Float64Array(ours.entities.length * theirs.entities.length);
  const otherEnd = ({ from, to }: Link, event: Happening): Entity | Happening => (from === event ? to : from);
  for (const { row, column, credit } of likelyEvents) {
    const [r, c] = [ours.events[row], theirs.events[column]];
    for (const ourLink of r.links) {
      for (const theirLink of c.links) {
        const [x, y] = [otherEnd(ourLink, r), otherEnd(theirLink, c)];
        const isSamePart = ourLink.relation === theirLink.relation && (ourLink.from === r) === (theirLink.from === c);
        if (isSamePart && x.kind !== "event" && y.kind !== "event")
          shared[x.index * theirs.entities.length + y.index] += credit;
      }
    }
  }
  return shared;
}

/** A role that is merely unrelated may be another true one: the heiress is also the female lead. */
function hasWrongRole(r: Entity, c: Entity, comparison: Comparison): boolean {
  if (differIn("gender", r.label.traits, c.label.traits)) return true;
  const least = Math.max(0.45, compareDescriptions(r, c, comparison).evidence + 0.3);
  return comparison.ours.entities.some(
    (other) => other !== r && other.kind === "character" && compareDescriptions(other, c, comparison).evidence >= least,
  );
}
