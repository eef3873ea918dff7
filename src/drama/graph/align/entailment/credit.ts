import { estimateWords, tokenize } from "../../language/words.js";
import type { CheckedClaim } from "../alignment.js";
import { ramp } from "../thresholds.js";
import type { Conflict } from "./conflict.js";
import type { Discount, RenamedStories } from "./shared-names.js";

export type Judgement = Pick<CheckedClaim, "verdict" | "credit" | "weight" | "note">;

/** From this credit or certainty, a claim counts as supported, contradicted or invented. */
export const DECIDED = 0.5;

const HEDGE = /\b(?:or|[Pp]erhaps|[Mm]aybe|[Pp]ossibly|possible that|might|may)\b|或|也[许許]|可能/;
const HEDGED = { factor: 0.4, note: "hedged" };
const LISTED = { factor: 0.1, note: "only a list of words" };
const WRONG_EDGES = { factor: 0.4, note: "its edges disagree with its sentence" };

/** Turns a probability of entailment into credit. The small curved part keeps an order among claims that all fail. */
export function creditFor(entailment: number): number {
  return 0.9 * ramp(entailment, 0.08, 0.45) + 0.1 * Math.sqrt(entailment);
}

export function verdictFor(credit: number, conflict: Conflict): Judgement["verdict"] {
  return conflict.certainty >= DECIDED ? "contradicted" : credit >= DECIDED ? "supported" : "unsupported";
}

/** The cut in credit for how one of the candidate's claims tells one of the reference's. */
export function findDiscount(
  { reference, candidate, discounts }: RenamedStories,
  ours: number,
  theirs: number,
): Discount | undefined {
  const told = reference.sentences[reference.claims[ours].sentence];
  const retold = candidate.sentences[candidate.claims[theirs].sentence];
  if (isWordList(retold.text) && !told.text.includes(retold.text) && !hasList(told.text)) return LISTED;
  if (retold.hasWrongEdges && reference.isGraph && !told.hasWrongEdges) return WRONG_EDGES;
  return HEDGE.test(candidate.claims[theirs].text) && !HEDGE.test(told.text) ? HEDGED : discounts[ours];
}

/** The classifier finds that a heap of keywords, or one word over and over, entails much that it does not say. */
function isWordList(sentence: string): boolean {
  const [items, tokens] = [sentence.split(/[,;、]/), tokenize(sentence)];
  return (
    (items.length >= 8 && estimateWords(sentence) / items.length < 2.2) || new Set(tokens).size < tokens.length / 5
  );
}

/** Whether the reference's own sentence lists things, so that a list may be a true retelling of it. */
function hasList(sentence: string): boolean {
  return sentence.split(/[,;、]/).filter((item) => estimateWords(item) < 2.2).length >= 4;
}
