import { looksLikePinyin } from "../../language/names.js";
import { ARTICLES, HAN } from "../../language/words.js";
import type { Token } from "./tokens.js";
import { ANIMATE_VERBS, isAnimateNoun, POSSESSIVES } from "./vocabulary.js";

export const TITLE = /^(?:mrs?|ms|dr|prof|miss)\.?$/;

const NOT_A_PERSON =
  /^(?:chinese|english|japanese|korean|french|american|asian|african|european|western|christmas|\w{3,6}day)$/;

const isCapitalised = (token?: Token): boolean => token !== undefined && /^\p{Lu}/u.test(token.text);
const isUnknown = ({ tags, word }: Token): boolean => tags.size === 0 && /^\p{L}[\p{L}']+$/u.test(word);
const isFunctionWord = ({ tags }: Token): boolean =>
  ["DET", "PRON", "ADP", "CCONJ", "SCONJ", "AUX", "NUM"].some((tag) => tags.has(tag));
const isOpening = (sentence: Token[], at: number): boolean => at === 0 || /^[;"]/.test(sentence[at - 1].text);

/**
 * Tags personal names as `PROPN`. A capital at the start of a sentence is weak evidence, so a word that is a name
 * elsewhere in the caption counts as one there too.
 */
export function markNames(sentences: readonly Token[][]): void {
  const isCased = sentences.some((sentence) => sentence.some(isCapitalised));
  const names = new Set<string>();
  for (const sentence of sentences)
    for (const [at, token] of sentence.entries()) {
      if (token.tag || !(isCased ? isName(sentence, at) : isLowerCaseName(sentence, at))) continue;
      token.tag = "PROPN";
      if (!isFunctionWord(token) || token.word === "will") names.add(token.word);
    }
  for (const sentence of sentences)
    for (const [at, token] of sentence.entries()) {
      const isLikely = isCased ? isCapitalised(token) && isOpening(sentence, at) : isUnknown(token);
      if (isLikely && names.has(token.word)) token.tag = "PROPN";
      if (token.tag !== "PROPN") continue;
      token.form = undefined;
      token.text = token.text[0].toUpperCase() + token.text.slice(1);
    }
}

function isName(sentence: Token[], at: number): boolean {
  const [before, token, after] = [sentence[at - 1], sentence[at], sentence[at + 1]];
  if (HAN.test(token.text)) return token.text.length <= 4;
  if (!isCapitalised(token)) return false;
  if (TITLE.test(token.word)) return isCapitalised(after);
  if (before?.tag === "PROPN") return true;
  if (NOT_A_PERSON.test(token.word)) return false;
  if (isAnimateNoun(token.word) && !token.word.endsWith("s")) return false;
  if (isCapitalised(after) && /^(?:he|an|you|ma)$/.test(token.word) && looksLikePinyin(after.word)) return true;
  if (isFunctionWord(token) && !(/^(?:Will|May)$/.test(token.text) && after?.form !== "base")) return false;
  if (!isOpening(sentence, at)) return !isAfterDeterminer(sentence, at) && !/^(?:[A-Z]{1,4}|.-.*)$/.test(token.text);
  if (isUnknown(token)) return !/.{4}(?:ly|ing)$/.test(token.word);
  if (token.tags.has("ADV") || token.form === "ing" || token.form === "s") return false;
  if (isCapitalised(after)) return token.tags.has("NOUN") || looksLikePinyin(token.word);
  return after?.text === "(" || (token.tags.has("NOUN") && after?.form === "s" && ANIMATE_VERBS.has(after.lemma));
}

/** A capitalised word after a determiner is an object, as in "a red Ferrari", except as in "her brother Theo". */
function isAfterDeterminer(sentence: Token[], at: number): boolean {
  for (const token of sentence.slice(Math.max(0, at - 2), at).reverse()) {
    if ((ARTICLES.has(token.word) && token.word !== "that") || (POSSESSIVES.has(token.word) && token.word !== "her"))
      return true;
    if (isAnimateNoun(token.word) || isFunctionWord(token) || !(token.tags.has("ADJ") || isCapitalised(token)))
      return false;
  }
  return false;
}

/** In text with no capitals, a name is an unknown word in brackets, or next to a verb or a preposition. */
function isLowerCaseName(sentence: Token[], at: number): boolean {
  const [before, token, after] = [sentence[at - 1], sentence[at], sentence[at + 1]];
  const isSurname =
    !isFunctionWord(token) && looksLikePinyin(token.word) && after && isUnknown(after) && looksLikePinyin(after.word);
  if (!(isUnknown(token) || isSurname) || isAfterDeterminer(sentence, at)) return false;
  const isVerb = (next?: Token): boolean => next?.form === "s" || next?.form === "past";
  const isNamePosition =
    before && (before.tag === "PROPN" || before.text === "(" || isVerb(before) || before.tags.has("ADP"));
  return (
    Boolean(isNamePosition) || isVerb(after) || (after !== undefined && isUnknown(after) && isVerb(sentence[at + 2]))
  );
}
