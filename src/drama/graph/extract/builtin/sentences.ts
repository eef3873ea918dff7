import { ANY_NAME, tagWords } from "../../language/lexicon.js";
import { markNames } from "./mark-names.js";
import { createToken, isNoun, type Token } from "./tokens.js";
import { CLOTHES, isAnimateNoun, POSSESSIVES } from "./vocabulary.js";

const TOKEN =
  /"[^"]{1,600}"|\b(?:mrs?|ms|dr|prof|st)\.|\d{1,9}(?:[.,:]\d{1,9}){1,3}|'s\b|[\p{L}\p{N}\p{M}]{1,40}(?:(?:-|'(?!s\b))[\p{L}\p{N}\p{M}]{1,20}){0,3}|[.!?。,;:()[\]—–]| - /giu;
const CONTRACTIONS: [RegExp, string][] = [
  [/\b(?:can't|cannot)\b/gi, "can not"],
  [/\bwon't\b/gi, "will not"],
  [/n't\b/gi, " not"],
  [/(?<=\b(?:he|she|it|there|who|that))'s\b/gi, " is"],
  [/'re\b/gi, " are"],
  [/(?<=\ws)'(?= \w)/g, "'s"],
];
const PUNCTUATION: Record<string, string> = { ":": ";", "—": ",", "–": ",", " - ": ",", "[": "(", "]": ")" };

/** Splits lines into sentences of POS-tagged tokens, without their full stops. */
export function readSentences(lines: readonly string[]): Token[][] {
  const sentences = lines.flatMap(splitLine).filter((sentence) => sentence.length > 0);
  markNames(sentences);
  for (const sentence of sentences) tagSentence(sentence);
  return sentences;
}

function splitLine(line: string): Token[][] {
  const texts = CONTRACTIONS.reduce((text, [form, full]) => text.replace(form, full), line).match(TOKEN) ?? [];
  const sentences: Token[][] = [[]];
  for (const [at, text] of texts.entries()) {
    const sentence = sentences[sentences.length - 1];
    if (/^[.!?。]$/.test(text)) sentences.push([]);
    else if (text[0] !== '"') sentence.push(createToken(Object.hasOwn(PUNCTUATION, text) ? PUNCTUATION[text] : text));
    else {
      if (/^[,;]$/.test(sentence.at(-1)?.text ?? "")) sentence.pop();
      sentence.push(createToken(text.replace(/,"$/, '"'), "QUOTE"));
      if (sentence.length > 1 && /[.!?。]"$/.test(text) && /^[\p{Lu}"]/u.test(texts[at + 1] ?? "")) sentences.push([]);
    }
  }
  return sentences;
}

function tagSentence(sentence: Token[]): void {
  const words = sentence.map(({ tag, word }) => (tag === "PROPN" ? ANY_NAME : tag === "QUOTE" ? "something" : word));
  const tags = tagWords(words, substituteWord);
  for (const [at, token] of sentence.entries()) token.tag ||= tags[at] === "PROPN" ? "NOUN" : tags[at];
  for (const [at, token] of sentence.entries()) token.tag = correctTag(token, sentence[at - 1], sentence[at + 1]);
}

/** A known word that is likely to have the same part of speech as an unknown one. */
function substituteWord(word: string): string {
  if (/^[()]$/.test(word)) return ",";
  if (/^\d+$/.test(word)) return "two";
  if (/-(?:\w+(?:ed|ing)|clad|like)$/.test(word)) return "tall";
  if (word.endsWith("ly")) return "slowly";
  if (word.endsWith("ing")) return "walking";
  if (word.endsWith("ed")) return "walked";
  return word.endsWith("s") ? "doors" : "door";
}

/** Corrects the tagger's common mistakes from a word's two neighbours. `findVerb` later decides which word is the verb. */
function correctTag(token: Token, before?: Token, after?: Token): string {
  const { word, tag, tags, form } = token;
  if (tag === "PROPN" || tag === "QUOTE") return tag;
  if (word === "her")
    return after &&
      (/^(?:NOUN|ADJ|NUM)$/.test(after.tag) || /^(?:left|right|gaze|face|head|hand|way)$/.test(after.word))
      ? "DET"
      : "PRON";
  if (POSSESSIVES.has(word) || /^(?:an?|the|another)$/.test(word)) return "DET";
  if (word === "'s" || word === "not") return "PART";
  if (form === "ing" && before && isAnimateNoun(before.word)) return word === "being" ? "AUX" : "VERB";
  if (/^(?:someone|somebody)$/.test(word)) return "NOUN";
  if (/^(?:left|right)$/.test(word) && before?.tag === "DET" && isNoun(after) && after?.form !== "s") return "ADJ";
  if (/^(?:round|\w+wards?)$/.test(word) && !/^(?:re|to|ste)ward/.test(word) && before?.tag !== "DET" && tag !== "ADJ")
    return "ADV";
  if (CLOTHES.has(word) && tag === "ADJ" && !(after?.tag === "NOUN" && after.form !== "s")) return "NOUN";
  if (tag === "ADJ" && before?.tag === "DET" && tags.has("NOUN") && /^(?:ADP|DET|PRON|)$/.test(after?.tag ?? ""))
    return "NOUN";
  if (word === "shot" && before && /^(?:NOUN|ADJ)$/.test(before.tag) && !isAnimateNoun(before.word)) return "NOUN";
  if (word === "past" && before?.tag !== "DET") return "ADP";
  if (/^(?:towards?|beside|behind|near|onto)$/.test(word)) return "ADP";
  const isInPhrase = before && (before.word === "'s" || /^(?:an?|the|his|its|their|another)$/.test(before.word));
  if (isInPhrase && /^(?:VERB|AUX|ADV|ADP)$/.test(tag) && !word.endsWith("ly"))
    return form !== "s" && (isNoun(after) || after?.tag === "ADJ") && (form !== "base" || !tags.has("NOUN"))
      ? "ADJ"
      : "NOUN";
  if (tag === "VERB" && before?.tag === "ADJ" && form === "base" && tags.has("NOUN")) return "NOUN";
  if (tag === "ADJ" && isAnimateNoun(word) && (after?.form === "s" || !(isNoun(after) || after?.tag === "ADJ")))
    return "NOUN";
  return tag;
}
