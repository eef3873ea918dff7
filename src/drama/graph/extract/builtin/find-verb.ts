import { isPerson, phraseAt } from "./phrases.js";
import { hasConnector, RELATIVES, type Segment, SUBORDINATORS } from "./segments.js";
import { isNoun, type Token } from "./tokens.js";
import { DESCRIBING_PARTICIPLES, finiteScore, isAdverb, opensAdverbial, opensObject } from "./verb-evidence.js";
import { AUXILIARIES, BODY_PARTS, CLOTHES, hasNoun, isPlural, PARTICLES } from "./vocabulary.js";

export interface Verb {
  at: number;
  /** False for a participle, as in "a man running". */
  isTensed: boolean;
}

export interface VerbContext {
  /** The last finite verb so far in the sentence. */
  earlier: Token | undefined;
  /** Something before the segment could be its subject. */
  hasSubject: boolean;
  /** The noun phrase just before the segment has no verb yet. */
  followsSubject: boolean;
  /** No other segment of the sentence can hold its verb, so weaker evidence is accepted. */
  isLastChance: boolean;
}

/** Finds the verb of a segment (the words between commas or conjunctions). POS tags are only one clue, as they often err. */
export function findVerb(
  segment: Segment,
  { earlier, hasSubject, isLastChance, followsSubject }: VerbContext,
): Verb | undefined {
  const { tokens } = segment;
  const first = tokens.findIndex((token, at) => !isAdverb(token) || (at === 0 && token.word === "both"));
  if (first < 0) return undefined;
  if (hasSubject && isLeadingVerb(segment, first, earlier)) {
    const [{ form, word }, next] = [tokens[first], tokens[first + 1]];
    if (form !== "past" || AUXILIARIES.has(word)) return { at: first, isTensed: form !== "ing" };
    if (next?.word === "by") return { at: first, isTensed: false };
    // In "Mara, shocked, leaves", "shocked" is not an event.
    const isAside =
      segment.connectors.at(-1)?.word === "," && !opensObject(next) && (earlier ? earlier.form !== "past" : !next);
    return isAside || DESCRIBING_PARTICIPLES.has(word) ? undefined : { at: first, isTensed: true };
  }
  const expectsClause =
    !earlier ||
    hasConnector(segment, ";") ||
    hasConnector(segment, SUBORDINATORS) ||
    (hasConnector(segment, ",") && tokens[first].tag === "DET");
  const phraseEnd = phraseAt(tokens, first)?.end ?? 0;
  const hasJoinedSubject =
    followsSubject && hasConnector(segment, "and") && tokens.some((token) => isPerson(token) || token.word === "one");
  const subjectEnd = tokens[phraseEnd]?.word === "'s" ? (phraseAt(tokens, phraseEnd + 1)?.end ?? 0) : phraseEnd;
  // A verb must beat this starting score. On `finiteScore`'s scale, 2 means likely and 4 certain.
  let [best, bestScore] = [
    -1,
    isLastChance ? -1.5 : expectsClause && tokens.slice(0, phraseEnd).some(isPerson) ? 0.5 : 1.5,
  ];
  for (let at = first + 1; at < tokens.length; at++) {
    // A clause needs a verb, so "the rocket crashes" is more likely a clause than a compound noun.
    const closesSubject =
      expectsClause &&
      !hasJoinedSubject &&
      at < subjectEnd &&
      tokens[at].form === "s" &&
      isNoun(tokens[at - 1]) &&
      !tokens.slice(0, at).some(({ word }) => isPlural(word));
    const score = finiteScore(tokens, at, hasJoinedSubject) + (closesSubject ? 2 : 0);
    if (score > bestScore) [best, bestScore] = [at, score];
    // Stop at a certain verb, since the words after it are its complement.
    if (score >= (tokens[at].form === "s" ? 3 : 4)) break;
  }
  const participle = tokens.findIndex((token, at) => at >= first && isParticiple(tokens, token, at, first));
  if (best >= 0 && (bestScore > 1.5 || participle < 0)) return { at: best, isTensed: true };
  return participle < 0 ? undefined : { at: participle, isTensed: false };
}

function isParticiple(tokens: readonly Token[], { form, tag, word }: Token, at: number, first: number): boolean {
  const before = tokens[at - 1];
  if (form !== "ing" && !(form === "past" && tokens[at + 1]?.word === "by")) return false;
  if (at === first) return !isPerson(tokens[at + 1] ?? tokens[at]) || tokens[at + 1]?.tag === "PROPN";
  if (/^(?:DET|ADP)$/.test(before.tag) && !PARTICLES.has(before.word)) return false;
  return (
    tag === "VERB" ||
    isPerson(before) ||
    word === "being" ||
    (isNoun(before) && (opensObject(tokens[at + 1]) || opensAdverbial(tokens[at + 1])))
  );
}

/** Whether the segment starts with a verb whose subject came earlier, as in "…and hands her the cup". */
function isLeadingVerb(segment: Segment, at: number, earlier: Token | undefined): boolean {
  const { tokens, connectors } = segment;
  const [token, next] = [tokens[at], tokens[at + 1]];
  if ((AUXILIARIES.has(token.word) || token.word === "being") && token.tag !== "PROPN") return true;
  if (!token.form || token.tag === "ADP") return false;
  if (hasConnector(segment, RELATIVES) || (connectors.length === 0 && token.form === "s"))
    return !isPerson(token) || opensObject(next);
  if (opensObject(next)) return true;
  if (next && (AUXILIARIES.has(next.word) || next.word === "of")) return false;
  const isAfterComma = connectors.at(-1)?.word === ",";
  if (hasNoun(BODY_PARTS, token.word) && (isAfterComma || !opensAdverbial(next)) && token.tag !== "VERB")
    return !isAfterComma && isNoun(next);
  if (token.form === "ing" || token.form === "past") {
    const phrase = phraseAt(tokens, at + 1);
    const isAdjective = phrase && tokens[phrase.end]?.form === "s" && tokens[phrase.end].tag === "VERB";
    return !isAdjective && (token.tag === "VERB" || token.form === earlier?.form);
  }
  if (token.tag === "VERB" && token.form === "s") return true;
  if (isPerson(token) || hasNoun(CLOTHES, token.word)) return false;
  const isSubjectOfNext = next?.form === "s" ? token.form === "base" : token.form === "s" && !PARTICLES.has(next?.word);
  if (next?.tag === "VERB" && isSubjectOfNext) return false;
  if (token.form === "base")
    return earlier?.form !== "s" && (token.tag === "VERB" || (earlier?.form === "base" && opensAdverbial(next)));
  return earlier === undefined || earlier.form === "s" || PARTICLES.has(next?.word);
}
