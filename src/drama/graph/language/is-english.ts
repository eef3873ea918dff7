import { lookUp } from "./lexicon.js";
import { wordSet } from "./words.js";

/** Words that any long English text has, and that are no words in the languages near it. */
const ENGLISH_WORDS = wordSet("the and of with his her he she they it is are at from who that this then while into");

/** A long text is English if it uses English's commonest words. A short one is unless most of its words are unknown. */
export function isEnglish(text: string): boolean {
  const words = text.toLowerCase().match(/\p{Script=Han}|\p{L}+/gu) ?? [];
  if (share(words, (word) => /[^a-z]/.test(word)) >= 0.2) return false;
  if (words.length >= 20) return share(words, (word) => ENGLISH_WORDS.has(word)) > 0.05;
  // Names are in no dictionary, so only words in lower case count.
  return share(text.match(/(?<![\p{L}'’])\p{Ll}{2,}/gu) ?? [], (word) => lookUp(word).tags.size === 0) <= 0.5;
}

function share(words: string[], accepts: (word: string) => boolean): number {
  return words.filter(accepts).length / (words.length || 1);
}
