import type { Classify, Inference, TextPair } from "../../../../models/classifier/classify.js";
import { withoutDetails } from "../../language/clauses.js";
import { anonymise, mentions } from "../../language/phrases.js";
import { countWords, PRONOUN } from "../../language/words.js";
import { type EmbeddedStory, type Evidence, findEvidence } from "./evidence.js";
import type { RenamedStories } from "./shared-names.js";
import { fullText } from "./story.js";

/** What the classifier says of one claim, given the other story's nearest sentences. */
export interface Check extends Inference {
  evidence: Evidence;
  /** The probability that they entail the claim without its details. 0 if that was not asked. */
  gist: number;
}

/** One check for each of the reference's claims, and one for each of the candidate's. */
export interface Checks {
  recall: Check[];
  precision: Check[];
}

/** Every claim is checked once. Second checks are made only while the total stays within this. */
const PAIRS_PER_120_WORDS = 30;
/** Below this, the first check has failed. */
const ENTAILED = 0.5;
const CERTAIN = { entailment: 1, contradiction: 0 };

/** Checks each story's claims against the other story. Neither may be empty. */
export async function checkClaims(
  { reference, candidate, unnamed }: RenamedStories,
  classify: Classify,
): Promise<Checks> {
  let asked = 0;
  const checkAll = async (story: EmbeddedStory, other: EmbeddedStory): Promise<Check[]> => {
    const evidence = findEvidence(story, other);
    const pairs = story.claims.map(({ text, sentence }, at) => {
      const sentences = evidence[at].sentences.map((index) => other.sentences[index].text);
      // The classifier does not always find that a sentence entails itself.
      if (sentences.includes(story.sentences[sentence].text)) return undefined;
      const premise = sentences.join(" ");
      // To the classifier, a name and a description are two people.
      const missingFrom = (part: string): string[] => unnamed.filter((name) => !mentions(part, name));
      return { premise: anonymise(premise, missingFrom(text)), hypothesis: anonymise(text, missingFrom(premise)) };
    });
    const needed = pairs.filter((pair) => pair !== undefined);
    asked += needed.length;
    const answers = (await classify(needed)).values();
    return pairs.map((pair, at) => ({
      ...(pair ? (answers.next().value as Inference) : CERTAIN),
      evidence: evidence[at],
      gist: 0,
    }));
  };
  const [recall, precision] = await Promise.all([checkAll(reference, candidate), checkAll(candidate, reference)]);

  const spare = Math.floor(PAIRS_PER_120_WORDS * Math.max(1, countWords(fullText(candidate)) / 120)) - asked;
  const retries = recall
    .flatMap((check, at) => {
      const pair = check.entailment < ENTAILED && gistPair(reference, at, candidate, check.evidence);
      return pair ? [{ check, pair }] : [];
    })
    .sort((a, b) => b.check.evidence.cosine - a.check.evidence.cosine)
    .slice(0, Math.max(0, spare));
  const answers = await classify(retries.map(({ pair }) => pair));
  for (const [at, { check }] of retries.entries()) check.gist = answers[at].entailment;
  return { recall, precision };
}

/**
 * "She slaps her" does not entail "Vivian slaps Celeste across the face", but it does tell that event. So a claim is
 * asked again without its details, and with "someone" for each person whom the nearest sentence leaves to a pronoun.
 */
function gistPair(
  reference: EmbeddedStory,
  at: number,
  candidate: EmbeddedStory,
  evidence: Evidence,
): TextPair | undefined {
  const { text } = reference.claims[at];
  const premise = candidate.sentences[candidate.claims[evidence.claim].sentence].text;
  const unsaid = PRONOUN.test(premise) ? reference.cast.filter(({ mention }) => !mentions(premise, mention)) : [];
  const hypothesis = anonymise(
    withoutDetails(text),
    unsaid.map(({ mention }) => mention),
  );
  return hypothesis === text && evidence.sentences.length === 1 ? undefined : { premise, hypothesis };
}
