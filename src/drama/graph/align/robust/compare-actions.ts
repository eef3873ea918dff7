import { addedActions } from "../../language/content-words.js";
import { type Conflict, findConflict } from "../../language/meaning-cues.js";
import type { Pair } from "../assignment.js";
import { ramp } from "../thresholds.js";
import { type Comparison, tieBreak } from "./comparison.js";
import type { GraphEvent } from "./prepare-graph.js";

/** Scales the credit of two similar sentences that contradict each other. */
const CONFLICT_CREDIT: Record<Conflict, number> = { negated: 0, "the opposite action": 0.2, "another amount": 0.6 };

/** Among similar events, this favours the one at the same point in the story. */
const POSITION_WEIGHT = 0.2;

export interface ActionPair extends Pair {
  /** `similarity` is like a cosine. `credit` is the pair's score, from 0 to 1. `weight` only chooses the matching. */
  similarity: number;
  credit: number;
  note: string | null;
}

/** Pairs reference events (`r`) with candidate events (`c`) that may describe the same action, whoever does it. */
export function compareActions(comparison: Comparison): ActionPair[] {
  const { actionFloor, actionFull } = comparison.calibration;
  const pairs: ActionPair[] = [];
  for (const r of comparison.ref.events) {
    for (const c of comparison.cand.events) {
      const similarity = comparison.similarity(r, c);
      if (similarity <= actionFloor && similarity < 1) continue;
      const conflict = findConflict(r.cues, c.cues);
      const hedgeFactor = Math.min(1, r.cues.alternatives / c.cues.alternatives);
      const credit =
        ramp(similarity, actionFloor, actionFull) * (conflict ? CONFLICT_CREDIT[conflict] : 1) * hedgeFactor;
      // A negated event scores 0 but is still paired, so its reference event cannot earn credit from a vaguer one.
      const priority = conflict === "negated" ? ramp(similarity, actionFull, 1) : credit;
      if (priority === 0) continue;
      const nearness = 1 - Math.abs(r.position - c.position);
      const weight = priority * (1 + ramp(similarity, actionFloor, 1) + POSITION_WEIGHT * nearness) + tieBreak(r, c);
      const note = conflict ?? (hedgeFactor < 1 ? "hedged" : null);
      pairs.push({ row: r.index, column: c.index, weight, similarity, credit, note });
    }
  }
  return pairs;
}

/** Scales the credit where one sentence has actions that the other lacks. Each costs what a separate event would. */
export function completeness(r: GraphEvent, c: GraphEvent): number {
  const extra = addedActions(r.content, c.content) + addedActions(c.content, r.content);
  const common = 1 + Math.min(r.content.secondaryVerbs.length, c.content.secondaryVerbs.length);
  return (2 * common) / (2 * common + extra);
}
