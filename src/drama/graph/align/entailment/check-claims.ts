import type { Classify, TextPair } from "../../../../models/classifier/classify.js";
import { withoutDetails } from "../../language/clauses.js";
import { anonymise, mentions, withoutAppositions } from "../../language/phrases.js";
import { estimateWords, PRONOUN } from "../../language/words.js";
import type { Check, Checks } from "./check.js";
import { findConflict } from "./conflict.js";
import { type EmbeddedStory, type Evidence, findEvidence } from "./evidence.js";
import type { RenamedStories } from "./shared-names.js";
import { fullText, type Story } from "./story.js";

/** The most pairs to ask for each 120 words of the candidate, and for a shorter one. Words are counted in twenties. */
const PAIRS_PER_120_WORDS = 30;
/** The most claims of a long candidate to ask about, for each of the reference's. */
const MAX_CLAIMS_RATIO = 4;
/** Below this, the first check has failed. */
const ENTAILED = 0.5;
const GENDERED = /\b(?:(?:wo)?man|girl|boy|lady)\b|[男女]/;

/** A check, and the question that is still to be asked for it. */
interface Question {
  check: Check;
  pair: TextPair;
}

/** Checks each story's claims against the other story. Neither may be empty. */
export async function checkClaims(
  { reference, candidate, unnamed }: RenamedStories,
  classify: Classify,
): Promise<Checks> {
  const [recall, precision] = [planChecks(reference, candidate, unnamed), planChecks(candidate, reference, unnamed)];
  const budget = Math.floor(PAIRS_PER_120_WORDS * Math.max(1, Math.floor(estimateWords(fullText(candidate)) / 20) / 6));
  // The claims that are least like the other story go unasked: those of a candidate that is far longer than the reference,
  // and those of a long reference. But a candidate may tell as many claims as it makes, even if that doubles the budget.
  const mostAsked = Math.max(PAIRS_PER_120_WORDS, MAX_CLAIMS_RATIO * reference.claims.length);
  const asked = likeliest(precision.questions, Math.min(budget, mostAsked));
  const room = Math.max(budget - asked.length, Math.min(budget, candidate.claims.length));
  const first = [...asked, ...likeliest(recall.questions, room)];
  const answers = await classify(first.map(({ pair }) => pair));
  for (const [at, { check }] of first.entries()) Object.assign(check, answers[at]);

  const [doubted, failed]: Question[][] = [[], []];
  for (const [at, check] of recall.checks.entries()) {
    if (check.entailment >= ENTAILED) continue;
    const { anonymous, gist } = simplerPairs(reference, at, candidate, check.evidence);
    const isContradicted = findConflict(check, precision.checks[check.evidence.claim]).certainty > 0;
    if (anonymous && isContradicted) doubted.push({ check, pair: anonymous });
    if (gist) failed.push({ check, pair: gist });
  }
  const retried = likeliest(doubted, budget - first.length);
  const gists = likeliest(failed, budget - first.length - retried.length);
  const second = (await classify([...retried, ...gists].map(({ pair }) => pair))).map(({ entailment }) => entailment);
  for (const [at, { check }] of retried.entries()) check.anonymous = second[at];
  for (const [at, { check }] of gists.entries()) check.gist = second[retried.length + at];
  return { recall: recall.checks, precision: precision.checks };
}

function planChecks(
  story: EmbeddedStory,
  other: EmbeddedStory,
  unnamed: string[],
): { checks: Check[]; questions: Question[] } {
  const checks = findEvidence(story, other).map((evidence) => ({
    evidence,
    entailment: 0,
    contradiction: 0,
    gist: 0,
    anonymous: 0,
  }));
  const questions: Question[] = [];
  for (const [at, check] of checks.entries()) {
    const { text, sentence } = story.claims[at];
    const sentences = check.evidence.sentences.map((index) => other.sentences[index].text);
    const premise = sentences.join(" ");
    // To the classifier, a name and a description are two people.
    const missingFrom = (part: string): string[] => unnamed.filter((name) => !mentions(part, name));
    // The classifier does not always find that a sentence entails itself, so it is not asked.
    if (sentences.includes(story.sentences[sentence].text)) check.entailment = 1;
    else
      questions.push({
        check,
        pair: { premise: anonymise(premise, missingFrom(text)), hypothesis: anonymise(text, missingFrom(premise)) },
      });
  }
  return { checks, questions };
}

function likeliest(questions: Question[], most: number): Question[] {
  return questions.toSorted((a, b) => b.check.evidence.cosine - a.check.evidence.cosine).slice(0, Math.max(0, most));
}

/**
 * "She slaps her" does not entail "Vivian slaps Celeste across the face", but it does tell that event. The classifier may
 * even find that "she falls" contradicts "the thief falls". So a claim is asked again with "someone" for each person whom
 * the nearest sentence leaves to a pronoun, and also without its details. A pair that would ask nothing new is left out.
 */
function simplerPairs(
  reference: Story,
  at: number,
  candidate: Story,
  evidence: Evidence,
): { anonymous?: TextPair; gist?: TextPair } {
  const { text } = reference.claims[at];
  const premise = candidate.sentences[candidate.claims[evidence.claim].sentence].text;
  const people = PRONOUN.test(premise) ? reference.cast.map(({ mention }) => mention) : [];
  const unsaid = people.filter((mention) => !mentions(premise, mention));
  const names = reference.cast.flatMap(({ name }) => name ?? []);
  // "He" really does contradict "the woman".
  const anonymous = anonymise(
    text,
    unsaid.filter((mention) => !GENDERED.test(mention)),
  );
  const gist = anonymise(withoutDetails(withoutAppositions(text, names)), unsaid);
  return {
    anonymous: anonymous === text ? undefined : { premise, hypothesis: anonymous },
    gist: gist === text && evidence.sentences.length === 1 ? undefined : { premise, hypothesis: gist },
  };
}
