import { mainVerb } from "../../language/clauses.js";
import { countWords, HAN } from "../../language/words.js";
import type { CheckedClaim } from "../alignment.js";
import { ramp, type Thresholds } from "../thresholds.js";
import type { Check, Checks } from "./check-claims.js";
import { wordingOf } from "./evidence.js";
import type { Discount, RenamedStories } from "./shared-names.js";

export type Judgement = Pick<CheckedClaim, "verdict" | "credit" | "weight" | "note">;

/** What a claim weighs beside a plain one, which weighs 1. */
const WEIGHTS = {
  /** In other words, the classifier also finds contradictions between true sentences, so they weigh less. */
  contradictedInOtherWords: 3,
  contradictedInSameWords: 10,
  invented: 7,
  /** A graph leaves out details by design, so a caption's claim that it does not support may well be true. */
  detailBeyondGraph: 0.25,
};
/** The most credit for an event that is told without its details. */
const GIST_CREDIT = 0.8;
/** The most credit for a claim that tells one of the reference's events, with a detail that the reference lacks. */
const ELABORATED_CREDIT = 0.9;
/** A longer claim weighs more, so that packing many guesses into one clause saves nothing. */
const CLAIM_WORDS = 20;
/** Supported claims earn at most this much for each of the reference's, so that true padding cannot drown out a fault. */
const MAX_SUPPORTED_RATIO = 1.5;
/** From here, a claim counts as supported or as contradicted. */
const DECIDED = 0.5;

const HEDGE = /\b(?:or|perhaps|maybe|possibly|might|may)\b|或|也许|可能/;
const HEDGED = { factor: 0.4, note: "hedged" };
const WRONG_EDGES = { factor: 0.4, note: "its edges disagree with its sentence" };

/** Turns a probability of entailment into credit. The small curved part keeps an order among claims that all fail. */
function creditFor(entailment: number): number {
  return 0.9 * ramp(entailment, 0.08, 0.45) + 0.1 * Math.sqrt(entailment);
}

/**
 * How surely a claim and its counterpart in the other story cannot both be true, and the weight that this adds. The
 * classifier calls most things that one person does at different moments a contradiction. So one counts only where neither
 * claim is entailed, which means that one has replaced the other. If their wording differs too, both must be contradicted.
 */
function findConflict(own: Check, counterpart: Check): { certainty: number; weight: number } {
  const alike = ramp(own.evidence.overlap, 0.3, 0.6);
  const either = ramp(Math.max(own.contradiction, counterpart.contradiction), 0.2, 0.6);
  const both = ramp((own.contradiction + counterpart.contradiction) / 2, 0.7, 0.98);
  const unentailed = 1 - ramp(Math.max(own.entailment, counterpart.entailment), 0.5, 0.95);
  const certainty = unentailed * (alike * either + (1 - alike) * both);
  const full = alike * WEIGHTS.contradictedInSameWords + (1 - alike) * WEIGHTS.contradictedInOtherWords;
  return { certainty, weight: certainty * (full - 1) };
}

function judgement(credit: number, weight: number, conflict: number, note: string | undefined): Judgement {
  const verdict = conflict >= DECIDED ? "contradicted" : credit >= DECIDED ? "supported" : "unsupported";
  return { verdict, credit, weight, note: note ?? null };
}

/** Gives every claim of both stories its verdict, credit and weight. */
export function judgeClaims(
  stories: RenamedStories,
  checks: Checks,
  thresholds: Thresholds,
): { recall: Judgement[]; precision: Judgement[] } {
  const earned = checks.recall.map(({ entailment, gist }) =>
    Math.max(creditFor(entailment), GIST_CREDIT * creditFor(gist)),
  );
  const recall = checks.recall.map((check, at) => {
    const conflict = findConflict(check, checks.precision[check.evidence.claim]);
    const discount = findDiscount(stories, at, check.evidence.claim);
    const isTold = earned[at] >= DECIDED && conflict.certainty < DECIDED;
    const note = discount?.note ?? (earned[at] > creditFor(check.entailment) ? "without its details" : undefined);
    const credit = earned[at] * (1 - conflict.certainty) * (discount?.factor ?? 1);
    return judgement(credit, 1 + conflict.weight, conflict.certainty, isTold ? note : undefined);
  });
  return { recall, precision: judgeCandidate(stories, checks, earned, thresholds) };
}

/** The largest cut in credit for how the candidate's claim tells the reference's. */
function findDiscount(
  { reference, candidate, discounts }: RenamedStories,
  ours: number,
  theirs: number,
): Discount | undefined {
  const [told, retold] = [
    reference.sentences[reference.claims[ours].sentence],
    candidate.sentences[candidate.claims[theirs].sentence],
  ];
  if (retold.hasWrongEdges && reference.isGraph && !told.hasWrongEdges) return WRONG_EDGES;
  return HEDGE.test(candidate.claims[theirs].text) && !HEDGE.test(told.text) ? HEDGED : discounts[ours];
}

function judgeCandidate(
  stories: RenamedStories,
  checks: Checks,
  recalled: number[],
  thresholds: Thresholds,
): Judgement[] {
  const { reference, candidate } = stories;
  const elaborated = findElaborations(stories, checks, recalled);
  const earned = checks.precision.map(({ entailment }, at) => Math.max(creditFor(entailment), elaborated[at]));
  const invention = findInventions(stories, checks, earned, thresholds);
  const repeats = findRepeats(stories, checks);
  const supported = earned.filter((credit, at) => credit >= DECIDED && !repeats[at]).length;
  const padding = Math.min(1, (MAX_SUPPORTED_RATIO * reference.claims.length) / supported);
  const unsupportedWeight = reference.isGraph && !candidate.isGraph ? WEIGHTS.detailBeyondGraph : 1;

  return checks.precision.map((check, at) => {
    const { text, sentence } = candidate.claims[at];
    const conflict = findConflict(check, checks.recall[check.evidence.claim]);
    const discount = earned[at] >= DECIDED ? findDiscount(stories, check.evidence.claim, at) : undefined;
    const held = earned[at] * (1 - conflict.certainty);
    const plain = held * padding + (1 - held) * unsupportedWeight * Math.max(1, countWords(text) / CLAIM_WORDS);
    const weight =
      plain +
      Math.max(
        conflict.weight + conflict.certainty * Math.max(0, 1 - plain),
        invention[sentence] * (WEIGHTS.invented - 1),
      );
    if (repeats[at]) return { verdict: "repeated", credit: 0, weight: Math.max(1, weight), note: null };
    const judged = judgement(held * (discount?.factor ?? 1), weight, conflict.certainty, discount?.note);
    const isInvented = judged.verdict === "unsupported" && invention[sentence] >= DECIDED;
    return { ...judged, credit: judged.credit * padding, verdict: isInvented ? "invented" : judged.verdict };
  });
}

/**
 * The credit that each of the candidate's claims takes from the reference's claims that it entails. Without this, a true
 * retelling that adds one adjective would count as unsupported.
 */
function findElaborations({ reference, candidate }: RenamedStories, checks: Checks, recalled: number[]): number[] {
  const told = candidate.claims.map((): number[] => []);
  for (const [at, { evidence }] of checks.recall.entries()) told[evidence.claim].push(at);
  return checks.precision.map(({ evidence, contradiction }, at) => {
    const { text, sentence } = candidate.claims[at];
    // One event may take several clauses, which are known by their verbs.
    const isPart =
      checks.recall[evidence.claim].evidence.sentences.includes(sentence) &&
      wordingOf(reference.claims[evidence.claim].text).words.has(mainVerb(text) ?? "");
    const claims = [...new Set([...told[at], ...(isPart ? [evidence.claim] : [])])];
    const explained = claims.reduce((words, index) => words + countWords(reference.claims[index].text), 0);
    const share = Math.min(1, (explained + CLAIM_WORDS / 2) / (countWords(text) || 1));
    const doubt = isPart ? 0 : contradiction / 2;
    return ELABORATED_CREDIT * share * (1 - doubt) * Math.max(0, ...claims.map((index) => recalled[index]));
  });
}

/** For each of the candidate's sentences, how surely it is invented: none of it is supported, or like the reference. */
function findInventions(
  { candidate }: RenamedStories,
  checks: Checks,
  earned: number[],
  thresholds: Thresholds,
): number[] {
  const { actionFloor, actionFull, chineseShift } = thresholds;
  const invention = candidate.sentences.map(() => 1);
  for (const [at, { sentence, text }] of candidate.claims.entries()) {
    const cosine = checks.precision[at].evidence.cosine - (HAN.test(text) ? chineseShift : 0);
    const likeness = ramp(cosine, (actionFloor + actionFull) / 2, actionFull);
    invention[sentence] = Math.min(invention[sentence], 1 - likeness, 1 - ramp(earned[at], 0.3, 0.7));
  }
  return invention;
}

/** Which of the candidate's claims it has made before, more often than the reference has that event. */
function findRepeats({ reference, candidate }: RenamedStories, checks: Checks): boolean[] {
  const tally = (counts: Map<string, number>, text: string): number =>
    counts.set(text, (counts.get(text) ?? 0) + 1).get(text) as number;
  const [allowed, seen] = [new Map<string, number>(), new Map<string, number>()];
  const keyOf = (story: typeof reference, at: number): string =>
    [...wordingOf(story.claims[at].text).pairs].join() || story.claims[at].text;
  for (const at of reference.claims.keys()) tally(allowed, keyOf(reference, at));
  return checks.precision.map(
    ({ evidence }, at) => tally(seen, keyOf(candidate, at)) > (allowed.get(keyOf(reference, evidence.claim)) as number),
  );
}
