import { isSomeone, phraseAt } from "./phrases.js";
import { hasJoint, RELATIVES, type Segment, SUBORDINATORS } from "./segments.js";
import { isNoun, type Token } from "./tokens.js";
import { DESCRIBING_PARTICIPLES, finiteScore, isAdverb, opensAdverbial, opensObject } from "./verb-evidence.js";
import { BODY_PARTS, CLOTHES, FINITE_HELPERS, hasNoun, isPlural, PARTICLES } from "./vocabulary.js";

export interface Verb {
  at: number;
  /** A participle, as in "a man running", is not. */
  isTensed: boolean;
}

export interface Context {
  /** The sentence's last finite verb. */
  earlier: Token | undefined;
  /** Something before the segment could be its subject. */
  hasSubject: boolean;
  /** A noun phrase just before it is still without a verb. */
  followsSubject: boolean;
  /** The sentence has no other place for a verb. */
  isWanted: boolean;
}

/** The verb of a segment. The tagger takes many verbs for nouns, so its word is only one piece of the evidence. */
export function findVerb(
  segment: Segment,
  { earlier, hasSubject, isWanted, followsSubject }: Context,
): Verb | undefined {
  const { tokens } = segment;
  const first = tokens.findIndex((token, at) => !isAdverb(token) || (at === 0 && token.word === "both"));
  if (first < 0) return undefined;
  if (hasSubject && isLeadingVerb(segment, first, earlier)) {
    const [{ form, word }, next] = [tokens[first], tokens[first + 1]];
    if (form !== "past" || FINITE_HELPERS.has(word)) return { at: first, isTensed: form !== "ing" };
    if (next?.word === "by") return { at: first, isTensed: false };
    // "Mara, shocked, leaves" has one event.
    const isAside =
      segment.joints.at(-1)?.word === "," && !opensObject(next) && (earlier ? earlier.form !== "past" : !next);
    return isAside || DESCRIBING_PARTICIPLES.has(word) ? undefined : { at: first, isTensed: true };
  }
  const expectsClause =
    !earlier ||
    hasJoint(segment, ";") ||
    hasJoint(segment, SUBORDINATORS) ||
    (hasJoint(segment, ",") && tokens[first].tag === "DET");
  const opening = phraseAt(tokens, first)?.end ?? 0;
  const isJoined =
    followsSubject && hasJoint(segment, "and") && tokens.some((token) => isSomeone(token) || token.word === "one");
  const subjectEnd = tokens[opening]?.word === "'s" ? (phraseAt(tokens, opening + 1)?.end ?? 0) : opening;
  let [best, bestScore] = [-1, isWanted ? -1.5 : expectsClause && tokens.slice(0, opening).some(isSomeone) ? 0.5 : 1.5];
  for (let at = first + 1; at < tokens.length; at++) {
    // A clause must have a verb, and "the rocket crashes" is likelier one than a compound noun.
    const closesSubject =
      expectsClause &&
      !isJoined &&
      at < subjectEnd &&
      tokens[at].form === "s" &&
      isNoun(tokens[at - 1]) &&
      !tokens.slice(0, at).some(({ word }) => isPlural(word));
    const score = finiteScore(tokens, at, isJoined) + (closesSubject ? 2 : 0);
    if (score > bestScore) [best, bestScore] = [at, score];
    // What follows a sure verb is its complement.
    if (score >= (tokens[at].form === "s" ? 3 : 4)) break;
  }
  const participle = tokens.findIndex((token, at) => at >= first && isParticiple(tokens, token, at, first));
  if (best >= 0 && (bestScore > 1.5 || participle < 0)) return { at: best, isTensed: true };
  return participle < 0 ? undefined : { at: participle, isTensed: false };
}

function isParticiple(tokens: readonly Token[], { form, tag, word }: Token, at: number, first: number): boolean {
  const before = tokens[at - 1];
  if (form !== "ing" && !(form === "past" && tokens[at + 1]?.word === "by")) return false;
  if (at === first) return !isSomeone(tokens[at + 1] ?? tokens[at]) || tokens[at + 1]?.tag === "PROPN";
  if (/^(?:DET|ADP)$/.test(before.tag) && !PARTICLES.has(before.word)) return false;
  return (
    tag === "VERB" ||
    isSomeone(before) ||
    word === "being" ||
    (isNoun(before) && (opensObject(tokens[at + 1]) || opensAdverbial(tokens[at + 1])))
  );
}

/** Whether the segment goes on from an earlier subject, as in "…and hands her the cup". */
function isLeadingVerb(segment: Segment, at: number, earlier: Token | undefined): boolean {
  const { tokens, joints } = segment;
  const [token, next] = [tokens[at], tokens[at + 1]];
  if ((FINITE_HELPERS.has(token.word) || token.word === "being") && token.tag !== "PROPN") return true;
  if (!token.form || token.tag === "ADP") return false;
  if (hasJoint(segment, RELATIVES) || (joints.length === 0 && token.form === "s"))
    return !isSomeone(token) || opensObject(next);
  if (opensObject(next)) return true;
  if (next && (FINITE_HELPERS.has(next.word) || next.word === "of")) return false;
  const isAfterComma = joints.at(-1)?.word === ",";
  if (hasNoun(BODY_PARTS, token.word) && (isAfterComma || !opensAdverbial(next)) && token.tag !== "VERB")
    return !isAfterComma && isNoun(next);
  if (token.form === "ing" || token.form === "past") {
    const phrase = phraseAt(tokens, at + 1);
    const isAdjective = phrase && tokens[phrase.end]?.form === "s" && tokens[phrase.end].tag === "VERB";
    return !isAdjective && (token.tag === "VERB" || token.form === earlier?.form);
  }
  if (token.tag === "VERB" && token.form === "s") return true;
  if (isSomeone(token) || hasNoun(CLOTHES, token.word)) return false;
  if (
    next?.tag === "VERB" &&
    (next.form === "s" ? token.form === "base" : token.form === "s" && !PARTICLES.has(next.word))
  )
    return false;
  if (token.form === "base")
    return earlier?.form !== "s" && (token.tag === "VERB" || (earlier?.form === "base" && opensAdverbial(next)));
  return earlier === undefined || earlier.form === "s" || PARTICLES.has(next?.word);
}
