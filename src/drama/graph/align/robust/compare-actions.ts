import { addedActions } from "../../language/content-words.js";
import { type Conflict, conflictOf } from "../../language/meaning-cues.js";
import type { Pair } from "../assignment.js";
import { ramp } from "../thresholds.js";
import { type Comparison, tieBreak } from "./comparison.js";
import type { Happening } from "./prepare-graph.js";

const CONFLICT_CREDIT: Record<Conflict, number> = { negated: 0, "the opposite action": 0.2, "another amount": 0.6 };

/** Of two events that are about as alike, the one at the same point in the story is the likelier. */
const POSITION_WEIGHT = 0.2;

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
      const commitment = Math.min(1, r.stance.alternatives / c.stance.alternatives);
      const credit = ramp(likeness, actionFloor, actionFull) * (conflict ? CONFLICT_CREDIT[conflict] : 1) * commitment;
      // A plain denial keeps its place, so that the event it denies cannot earn credit from a looser match.
      const standing = conflict === "negated" ? ramp(likeness, actionFull, 1) : credit;
      if (standing === 0) continue;
      const weight =
        standing * (1 + ramp(likeness, actionFloor, 1) + POSITION_WEIGHT * (1 - Math.abs(r.position - c.position))) +
        tieBreak(r, c);
      pairs.push({
        row: r.index,
        column: c.index,
        weight,
        likeness,
        credit,
        note: conflict ?? (commitment < 1 ? "hedged" : null),
      });
    }
  }
  return pairs;
}

/** An action added to a sentence, or left out of it, costs what it would as an event of its own. */
export function completeness(r: Happening, c: Happening): number {
  const extra = addedActions(r.frame, c.frame) + addedActions(c.frame, r.frame);
  const common = 1 + Math.min(r.frame.furtherVerbs.length, c.frame.furtherVerbs.length);
  return (2 * common) / (2 * common + extra);
}
