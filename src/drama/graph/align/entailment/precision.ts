import { mainVerb } from "../../language/clauses.js";
import { estimateWords } from "../../language/words.js";
import { ramp, type Thresholds } from "../thresholds.js";
import type { Checks } from "./check.js";
import { type Conflict, findConflict, findReversal } from "./conflict.js";
import { creditFor, DECIDED, findDiscount, type Judgement, verdictFor } from "./credit.js";
import { wordingOf } from "./evidence.js";
import { findInventions } from "./invention.js";
import type { RenamedStories } from "./shared-names.js";
import { mayLackDetails, type Story } from "./story.js";

/** The weights of claims with no support. */
const WEIGHTS = { usual: { unsupported: 1, invented: 8 }, beyondGraph: { unsupported: 0.25, invented: 5 } };
/** The most credit for a claim that tells one of the reference's events, with a detail that the reference lacks. */
const ELABORATED_CREDIT = 0.9;
/** A longer claim weighs more, so that packing many guesses into one clause saves nothing. */
const CLAIM_WORDS = 20;
/** Supported claims earn at most this much for each of the reference's, so that true padding cannot drown out a fault. */
const MAX_SUPPORTED_RATIO = 1.5;

/** Gives each of the candidate's claims its verdict, credit and weight. */
export function judgePrecision(
  stories: RenamedStories,
  checks: Checks,
  recalled: number[],
  thresholds: Thresholds,
): Judgement[] {
  const { reference, candidate } = stories;
  const elaborated = findElaborations(stories, checks, recalled);
  const earned = checks.precision.map(({ entailment }, at) => Math.max(creditFor(entailment), elaborated[at]));
  const invention = findInventions(stories, checks, { earned, recalled }, thresholds);
  const repeats = findRepeats(stories, checks);
  const supported = earned.filter((credit, at) => credit >= DECIDED && !repeats[at]).length;
  const scale = Math.min(1, (MAX_SUPPORTED_RATIO * reference.claims.length) / supported);
  const weights = mayLackDetails(reference, candidate) ? WEIGHTS.beyondGraph : WEIGHTS.usual;

  return checks.precision.map((check, at) => {
    const { text } = candidate.claims[at];
    const nearest = check.evidence.claim;
    const conflict = stronger(
      findConflict(check, checks.recall[nearest]),
      findReversal(check, text, reference.claims[nearest].text),
    );
    const held = earned[at] * (1 - conflict.certainty);
    // Another version of an event that the reference has is no mere detail.
    const rival = Math.max(conflict.certainty, check.contradiction * ramp(check.evidence.cosine, 0.8, 0.9));
    const unsupported = Math.max(weights.unsupported, rival) * Math.max(1, estimateWords(text) / CLAIM_WORDS);
    const added = Math.max(conflict.weight, invention[at] * (weights.invented - weights.unsupported));
    const weight = held * scale + (1 - held) * unsupported + added;
    if (repeats[at]) return { verdict: "repeated", credit: 0, weight: Math.max(1, weight), note: null };

    const discount = held >= DECIDED ? findDiscount(stories, nearest, at) : undefined;
    const credit = held * (discount?.factor ?? 1);
    const verdict = verdictFor(credit, conflict);
    const isInvented = verdict === "unsupported" && invention[at] >= DECIDED;
    return { verdict: isInvented ? "invented" : verdict, credit: credit * scale, weight, note: discount?.note ?? null };
  });
}

function stronger(a: Conflict, b: Conflict): Conflict {
  return b.weight > a.weight ? b : a;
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
    // One event may take several clauses of a sentence, which are known by their verbs.
    const isPart =
      candidate.claims[checks.recall[evidence.claim].evidence.claim].sentence === sentence &&
      wordingOf(reference.claims[evidence.claim].text).words.has(mainVerb(text) ?? "");
    const claims = [...new Set([...told[at], ...(isPart ? [evidence.claim] : [])])];
    const explainedWords = claims.reduce((words, index) => words + estimateWords(reference.claims[index].text), 0);
    const share = Math.min(1, (explainedWords + CLAIM_WORDS / 2) / (estimateWords(text) || 1));
    const doubt = isPart ? 0 : contradiction / 2;
    const best = Math.max(0, ...claims.map((index) => recalled[index]));
    return ELABORATED_CREDIT * share * (1 - doubt) * best;
  });
}

/** Which of the candidate's claims it has made before, more often than the reference has that event. */
function findRepeats({ reference, candidate }: RenamedStories, checks: Checks): boolean[] {
  const keyOf = ({ claims }: Story, at: number): string =>
    [...wordingOf(claims[at].text).pairs].join() || claims[at].text;
  const count = (counts: Map<string, number>, key: string): number =>
    counts.set(key, (counts.get(key) ?? 0) + 1).get(key) as number;
  const [allowed, seen] = [new Map<string, number>(), new Map<string, number>()];
  for (const at of reference.claims.keys()) count(allowed, keyOf(reference, at));
  return checks.precision.map(
    ({ evidence }, at) => count(seen, keyOf(candidate, at)) > (allowed.get(keyOf(reference, evidence.claim)) as number),
  );
}
