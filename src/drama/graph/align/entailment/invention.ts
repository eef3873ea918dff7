import { mainVerb } from "../../language/clauses.js";
import { isAboutAState, isAboutTheFilm } from "../../language/scenery.js";
import { estimateWords } from "../../language/words.js";
import { ramp, type Thresholds } from "../thresholds.js";
import type { Checks } from "./check.js";
import { shiftedCosine } from "./evidence.js";
import type { RenamedStories } from "./shared-names.js";
import { mayLackDetails } from "./story.js";

/** A longer text has room for an event, however it starts. */
const MAX_SCENERY_WORDS = 20;

/**
 * For each of the candidate's claims, how surely it is invented: it tells of an event, and nothing in its sentence is
 * supported or like the reference. A true sentence in other words often has one clause that looks new. So a clause is judged
 * alone only where its sentence follows the wording of a reference that does not lack details.
 * `earned` is the credit of each of the candidate's claims, and `recalled` that of each of the reference's.
 */
export function findInventions(
  { reference, candidate }: RenamedStories,
  { precision: checks, recall }: Checks,
  credits: { earned: number[]; recalled: number[] },
  thresholds: Thresholds,
): number[] {
  const { actionFloor, actionFull } = thresholds;
  const isShort = (text: string): boolean => estimateWords(text) <= MAX_SCENERY_WORDS;
  const byClause = candidate.claims.map(({ text, sentence }, at) => {
    const whole = candidate.sentences[sentence].text;
    if (isShort(whole) && isAboutTheFilm(whole)) return 0;
    const likeness = ramp(
      shiftedCosine(checks[at].evidence, text, thresholds),
      (actionFloor + actionFull) / 2,
      actionFull,
    );
    // Likeness suggests a rewording, but not of a caption's claim that another sentence has already told.
    const nearest = checks[at].evidence.claim;
    const isToldElsewhere =
      !reference.isGraph && candidate.claims[recall[nearest].evidence.claim].sentence !== sentence;
    const untold = isToldElsewhere ? 1 - credits.recalled[nearest] : 1;
    const verb = mainVerb(text);
    const hasItsVerb = verb !== undefined && verb === mainVerb(reference.claims[nearest].text);
    return 1 - Math.max((hasItsVerb ? 1 : likeness) * untold, ramp(credits.earned[at], 0.3, 0.7));
  });
  const sentences = candidate.sentences.map(() => ({ invention: 1, overlap: 0 }));
  for (const [at, claim] of candidate.claims.entries()) {
    const sentence = sentences[claim.sentence];
    sentence.invention = Math.min(sentence.invention, byClause[at]);
    sentence.overlap = Math.max(sentence.overlap, checks[at].evidence.overlap);
  }
  return candidate.claims.map(({ sentence, text }, at) => {
    const { invention, overlap } = sentences[sentence];
    if (isShort(text) && isAboutAState(text)) return 0;
    return Math.max(invention, mayLackDetails(reference, candidate) ? 0 : byClause[at] * ramp(overlap, 0.4, 0.7));
  });
}
