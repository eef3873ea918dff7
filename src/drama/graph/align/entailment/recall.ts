import type { Check, Checks } from "./check-claims.js";
import { findConflict } from "./conflict.js";
import { creditFor, DECIDED, findDiscount, type Judgement, verdictFor } from "./credit.js";
import type { RenamedStories } from "./shared-names.js";

/** The most credit for an event that is told without its details. */
const GIST_CREDIT = 0.8;

/** How far the candidate entails one of the reference's claims, before any conflict or discount. */
export function recalled({ entailment, gist }: Check): number {
  return Math.max(creditFor(entailment), GIST_CREDIT * creditFor(gist));
}

/** Gives each of the reference's claims its verdict, credit and weight. */
export function judgeRecall(stories: RenamedStories, checks: Checks): Judgement[] {
  return checks.recall.map((check, at) => {
    const conflict = findConflict(check, checks.precision[check.evidence.claim]);
    const discount = findDiscount(stories, at, check.evidence.claim);
    const held = recalled(check) * (1 - conflict.certainty);
    const credit = held * (discount?.factor ?? 1);
    const note = discount?.note ?? (recalled(check) > creditFor(check.entailment) ? "without its details" : null);
    return {
      verdict: verdictFor(credit, conflict),
      credit,
      weight: 1 + conflict.weight,
      note: held >= DECIDED ? note : null,
    };
  });
}
