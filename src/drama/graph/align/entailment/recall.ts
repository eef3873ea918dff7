import { mainVerb } from "../../language/clauses.js";
import { estimateWords } from "../../language/words.js";
import { ramp, type Thresholds } from "../thresholds.js";
import type { Checks } from "./check.js";
import { findConflict } from "./conflict.js";
import { creditFor, DECIDED, findDiscount, type Judgement, verdictFor } from "./credit.js";
import { shiftedCosine, wordingOf } from "./evidence.js";
import type { RenamedStories } from "./shared-names.js";

/** The most credit for an event that is told without its details. */
const GIST_CREDIT = 0.8;
/** The most for one that is told with a placeholder. */
const VAGUE_CREDIT = 0.2;
/** A sentence can tell claims of at most this many times its own length. */
const MAX_COMPRESSION = 2;
/** Words that stand in for what a claim does not say. */
const PLACEHOLDER = /\b(?:some|any|every)thing\b|\bsomehow\b|些?什[么麼]|某[件种種些样樣个個]|[些点點件]事|所有|一切/i;

/**
 * How far the candidate entails each of the reference's claims, before any conflict or discount. The classifier now and then
 * finds that an empty sentence, such as "Everything happens.", entails any claim. So its answer counts only for a pair that
 * the embedder finds related, and only as far as the candidate's sentence has the words to say so much.
 */
export function findRecalled(
  { reference, candidate }: RenamedStories,
  checks: Checks,
  thresholds: Thresholds,
): number[] {
  const gap = thresholds.actionFull - thresholds.actionFloor;
  const unrelated = thresholds.actionFloor - gap / 2;
  const room = candidate.sentences.map(({ text }) => MAX_COMPRESSION * estimateWords(text));
  const recalled = checks.recall.map(() => 0);
  for (const [at, check] of [...checks.recall.entries()].sort(
    ([, a], [, b]) => b.evidence.cosine - a.evidence.cosine,
  )) {
    const { text } = reference.claims[at];
    const nearest = candidate.claims[check.evidence.claim];
    const related = ramp(shiftedCosine(check.evidence, text, thresholds), unrelated, unrelated + (2 * gap) / 3);
    const isVaguer = PLACEHOLDER.test(nearest.text) && !PLACEHOLDER.test(text);
    // The candidate's claim may be a true part of this one, as "she faints" is of "she faints onto the floor".
    const part = creditFor(checks.precision[check.evidence.claim].entailment) * shareRetold(text, nearest.text);
    const entailed =
      Math.max(
        creditFor(check.entailment),
        GIST_CREDIT * Math.max(creditFor(check.gist), creditFor(check.anonymous), part),
      ) *
      related *
      (isVaguer ? VAGUE_CREDIT : 1);
    const words = estimateWords(text) || 1;
    let fitted = 0;
    for (const sentence of new Set([nearest.sentence, ...check.evidence.sentences])) {
      const taken = Math.min(room[sentence], entailed * words - fitted);
      room[sentence] -= taken;
      fitted += taken;
    }
    recalled[at] = fitted / words;
  }
  return recalled;
}

/** The share of an English claim's words that a retelling has, or 0 if their verbs differ. */
function shareRetold(claim: string, retelling: string): number {
  const verb = mainVerb(claim);
  if (verb === undefined || verb !== mainVerb(retelling)) return 0;
  const [words, retold] = [wordingOf(claim).words, wordingOf(retelling).words];
  return [...words].filter((word) => retold.has(word)).length / words.size;
}

/** Gives each of the reference's claims its verdict, credit and weight. */
export function judgeRecall(stories: RenamedStories, checks: Checks, recalled: number[]): Judgement[] {
  return checks.recall.map((check, at) => {
    const conflict = findConflict(check, checks.precision[check.evidence.claim]);
    const discount = findDiscount(stories, at, check.evidence.claim);
    const held = recalled[at] * (1 - conflict.certainty);
    const credit = held * (discount?.factor ?? 1);
    const note = discount?.note ?? (recalled[at] > creditFor(check.entailment) + 0.01 ? "without its details" : null);
    return {
      verdict: verdictFor(credit, conflict),
      credit,
      weight: 1 + conflict.weight,
      note: held >= DECIDED ? note : null,
    };
  });
}
