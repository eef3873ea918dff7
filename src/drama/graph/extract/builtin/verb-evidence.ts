import { isDescribingWord } from "../../language/people.js";
import { wordSet } from "../../language/words.js";
import { isPerson } from "./phrases.js";
import { isNoun, type Token } from "./tokens.js";
import {
  AUXILIARIES,
  BODY_PARTS,
  CLOTHES,
  hasNoun,
  isPlural,
  PARTICLES,
  SUBJECT_PRONOUNS,
  TIME_WORDS,
} from "./vocabulary.js";

const [IMPOSSIBLE, CERTAIN] = [-9, 9];
export const DESCRIBING_PARTICIPLES = wordSet(
  "dressed clad seated covered filled surrounded armed wrapped located positioned",
);

export const isAdverb = ({ tag, word, form }: Token): boolean =>
  tag !== "PROPN" &&
  ((tag === "ADV" && form !== "s" && word !== "left") ||
    TIME_WORDS.has(word) ||
    word === "not" ||
    (/.{3}ly$/.test(word) && tag === "ADJ"));
export const opensObject = (token?: Token): boolean =>
  /^(?:DET|PROPN|QUOTE|NUM)$/.test(token?.tag ?? "") ||
  /^(?:him|her|it|them|\w+self|something)$/.test(token?.word ?? "");
export const opensAdverbial = (token?: Token): boolean =>
  token !== undefined &&
  token.word !== "of" &&
  ((/^(?:ADP|ADV|PART)$/.test(token.tag) && token.word !== "'s") || PARTICLES.has(token.word));

/**
 * Scores how likely a word is to be the finite verb of the subject before it: 2 means likely, and 4 certain.
 * `isJoined` means that the subject is plural because it has several parts, as in "a man and a woman".
 */
export function finiteScore(tokens: readonly Token[], at: number, isJoined: boolean): number {
  const [token, next] = [tokens[at], tokens[at + 1]];
  let beforeAt = at - 1;
  while (beforeAt > 0 && isAdverb(tokens[beforeAt]) && !tokens[beforeAt].appositive) beforeAt--;
  const before = tokens[beforeAt];
  const isPronoun =
    SUBJECT_PRONOUNS.has(before.word) ||
    /^(?:each|one|two|three|other|others|another|both|everyone|nobody|something|this)$/.test(before.word);
  const isAfterSomeone = isPerson(before) || isPronoun || before.appositive !== undefined;
  const endsPhrase = PARTICLES.has(before.word) || (/^(?:her|his)$/.test(before.word) && opensObject(next));
  if (token.tag === "PROPN" || (!isAfterSomeone && !endsPhrase && /^(?:DET|ADP|PART|NUM|SCONJ)$/.test(before.tag)))
    return IMPOSSIBLE;
  if (AUXILIARIES.has(token.word) && token.tag !== "NOUN") return CERTAIN;
  // The lexicon lacks some verbs, so a word that ends in "s" after a character may be one.
  const isVerbLike = token.tags.size === 0 || opensObject(next) || opensAdverbial(next);
  const form = token.form ?? (isAfterSomeone && isVerbLike && /^[a-z]{2,}[^su]s$/.test(token.word) ? "s" : undefined);
  const isNounItself = isPerson(token) || (token.tag === "ADJ" && form === "base");
  if (before.word === "being") return IMPOSSIBLE;
  if (isNounItself && !isPerson(before) && !SUBJECT_PRONOUNS.has(before.word) && !opensObject(next)) return IMPOSSIBLE;
  if (!form || form === "ing" || PARTICLES.has(token.word) || token.tag === "ADP") return IMPOSSIBLE;

  let score =
    (token.tag === "VERB" ? 2 : 0) +
    (isAfterSomeone ? 2.5 : 0) +
    (opensObject(next) ? 3 : PARTICLES.has(next?.word) ? 2 : opensAdverbial(next) ? 1 : 0);
  if (beforeAt < at - 1) score += 1;
  if (form === "s" && token.tag === "VERB" && !token.tags.has("NOUN")) score += 2;
  if (before.tag === "VERB" && before.form !== "ing") score -= 3;
  if (before.tag === "ADJ" && !isAfterSomeone && !endsPhrase)
    score -= isDescribingWord(before.word) && /^(?:in|wearing)$/.test(tokens[beforeAt - 1]?.word ?? "") ? 0 : 2;
  if (next && (next.word === "of" || AUXILIARIES.has(next.word))) score -= 4;
  if (hasNoun(CLOTHES, token.word)) score -= 2;
  const head = tokens.find(
    (other, index) =>
      index < at &&
      (isNoun(other) || other.tag === "PRON") &&
      (isPlural(other.word) || !(isNoun(tokens[index + 1]) && index + 1 < at)),
  );
  const isMany =
    isJoined ||
    isPlural(before.word) ||
    (head !== undefined && isPlural(head.word)) ||
    /^(?:they|we|i|you|both|two|three|couple|pair|staff|crowd|group|family)$/.test(before.word);
  if (form === "s")
    return score - (isJoined ? 3 : isPlural(before.word) && head === before && before.tag !== "PROPN" ? 2 : 0);
  if (form === "base") {
    const isAlsoPast = /^(?:put|hit|cut|set|shut|let|spread|read|lay)$/.test(token.word);
    if (!isMany) return score - (isAlsoPast ? 0 : 5) - (next?.form === "s" ? 2 : 0);
    return score + (head === before || isPlural(before.word) ? 2.5 : 0);
  }
  const isParticiple = /(?:en|[ow]n|one)$/.test(token.word) && token.word !== "won";
  if (isParticiple || DESCRIBING_PARTICIPLES.has(token.word) || (next?.word === "by" && tokens[at + 2]))
    return score - 5;
  if (hasNoun(BODY_PARTS, before.word) && beforeAt === 0) return IMPOSSIBLE;
  // A past form may be only an adjective, so its score is capped and a later present-tense verb can win.
  return Math.min(score, opensObject(next) ? 4 : 2.9);
}
