import { isAboutAState, isAboutTheFilm } from "../../language/scenery.js";
import { countWords } from "../../language/words.js";
import { ramp, type Thresholds } from "../thresholds.js";
import type { Check } from "./check-claims.js";
import { shiftedCosine } from "./evidence.js";
import type { Story } from "./story.js";

/** A longer text has room for an event, however it starts. */
const MAX_SCENERY_WORDS = 20;

/**
 * For each of the candidate's claims, how surely it is invented: it tells of an event, and nothing in its sentence is
 * supported or like the reference. Clauses are not judged alone, since a true one often has a detail that the reference
 * lacks. `earned` is each claim's credit.
 */
export function findInventions(candidate: Story, checks: Check[], earned: number[], thresholds: Thresholds): number[] {
  const { actionFloor, actionFull } = thresholds;
  const isShort = (text: string): boolean => countWords(text) <= MAX_SCENERY_WORDS;
  const invention = candidate.sentences.map(({ text }): number => (isShort(text) && isAboutTheFilm(text) ? 0 : 1));
  for (const [at, { sentence, text }] of candidate.claims.entries()) {
    const cosine = shiftedCosine(checks[at].evidence, text, thresholds);
    const likeness = ramp(cosine, (actionFloor + actionFull) / 2, actionFull);
    invention[sentence] = Math.min(invention[sentence], 1 - likeness, 1 - ramp(earned[at], 0.3, 0.7));
  }
  return candidate.claims.map(({ sentence, text }) => (isShort(text) && isAboutAState(text) ? 0 : invention[sentence]));
}
