import { mainVerb } from "../../language/clauses.js";
import { ramp } from "../thresholds.js";
import type { Check } from "./check.js";
import { wordingOf } from "./evidence.js";

export interface Conflict {
  /** How surely the claim and its counterpart cannot both be true, from 0 to 1. */
  certainty: number;
  /** What this adds to the claim's weight. */
  weight: number;
}

/** A contradicted claim's weight. It is less if the wording differs, since the classifier is then more often wrong. */
const WEIGHT = { inSameWords: 10, inOtherWords: 3 };
/** The stems that turn a claim into its denial. */
const DENIAL = /^(?:not|never|do|doe|did|\w+n't|不|没|沒|有|未)$/;

/**
 * Compares a claim with its counterpart, the nearest claim of the other story. The classifier calls most things that one
 * person does at different moments a contradiction. So one counts only where neither claim is entailed, which means that
 * one has replaced the other. If their wording differs too, both must be contradicted.
 */
export function findConflict(own: Check, counterpart: Check): Conflict {
  const alike = ramp(own.evidence.overlap, 0.3, 0.6);
  const either = ramp(Math.max(own.contradiction, counterpart.contradiction), 0.2, 0.6);
  const both = ramp((own.contradiction + counterpart.contradiction) / 2, 0.7, 0.98);
  const unentailed =
    1 - ramp(Math.max(own.entailment, own.anonymous, counterpart.entailment, counterpart.anonymous), 0.5, 0.95);
  const certainty = unentailed * (alike * either + (1 - alike) * both);
  return { certainty, weight: certainty * (alike * WEIGHT.inSameWords + (1 - alike) * WEIGHT.inOtherWords - 1) };
}

/**
 * A caption may tell an event both ways, to be right either way. So a contradicted claim that only denies its counterpart,
 * or turns its words round, is a conflict even if the counterpart is entailed.
 */
export function findReversal({ contradiction }: Check, claim: string, counterpart: string): Conflict {
  const theirs = wordingOf(counterpart).words;
  const own = [...wordingOf(claim).words].filter((word) => !DENIAL.test(word));
  const isReversal =
    contradiction > 0.5 &&
    own.length > 2 &&
    own.filter((word) => !theirs.has(word)).length <= own.length / 6 &&
    theirs.has(mainVerb(claim) ?? own[0]);
  const certainty = isReversal ? ramp(contradiction, 0.5, 0.9) : 0;
  return { certainty, weight: certainty * (WEIGHT.inSameWords - 1) };
}
