import { stemmer } from "stemmer";
import { memoized } from "../../../support/memo.js";

export const HAN = /\p{Script=Han}/u;

export const PRONOUN = /\b(?:he|she|they|him|her|them|his|their)\b|[他她]/i;

/** Matches a word, a possessive ending, one Chinese character or any other symbol. */
const TOKEN = /\p{Script=Han}|'s\b|(?:(?!\p{Script=Han})[\p{L}\p{N}\p{M}])+(?:'t\b)?|\S/gu;

/** Normalises full-width characters, curly apostrophes and white space. */
export function normalizeText(text: string): string {
  if (!/[^ -~]|^ | $| {2}/.test(text)) return text;
  return text
    .normalize("NFKC")
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[\s\p{Cf}]+/gu, " ")
    .trim();
}

/** Puts a text in lower case if it is several words, all in capitals. The models read capitals badly. */
export function withoutAllCaps(text: string): string {
  return !/[\p{Ll}\p{Lo}]/u.test(text) && countWords(text) > 2 ? text.toLowerCase() : text;
}

export function tokenize(text: string): string[] {
  return text.match(TOKEN) ?? [];
}

export const stem: (word: string) => string = memoized(stemmer);

export function wordSet(words: string): Set<string> {
  return new Set(words.split(/\s+/));
}

/** Counts words, with three Chinese characters as two words. */
export function countWords(text: string): number {
  const characters = text.match(/\p{Script=Han}/gu)?.length ?? 0;
  return (text.match(/(?:(?!\p{Script=Han})[\p{L}\p{N}'’-])+/gu)?.length ?? 0) + (2 * characters) / 3;
}

/** Words that any long English text has, and that are no words in the languages near it. */
const ENGLISH_WORDS = wordSet("the and of with his her he she they it is are at from who that this then while into");

/** A short text, such as a label, is English if it is plain ASCII. A long one must also use English's commonest words. */
export function isEnglish(text: string): boolean {
  const words = text.toLowerCase().match(/\p{Script=Han}|\p{L}+/gu) ?? [];
  const share = (accepts: (word: string) => boolean): number => words.filter(accepts).length / (words.length || 1);
  return (
    share((word) => /[^a-z]/.test(word)) < 0.2 && (words.length < 20 || share((word) => ENGLISH_WORDS.has(word)) > 0.05)
  );
}
