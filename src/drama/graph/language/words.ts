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
  return !/[\p{Ll}\p{Lo}]/u.test(text) && estimateWords(text) > 2 ? text.toLowerCase() : text;
}

export function tokenize(text: string): string[] {
  return text.match(TOKEN) ?? [];
}

export const stem: (word: string) => string = memoized(stemmer);

export function wordSet(words: string): Set<string> {
  return new Set(words.split(/\s+/));
}

/** A quick measure of length, with three Chinese characters as two words. The scorer's thresholds are set in it. */
export function estimateWords(text: string): number {
  const characters = text.match(/\p{Script=Han}/gu)?.length ?? 0;
  return (text.match(/(?:(?!\p{Script=Han})[\p{L}\p{N}'’-])+/gu)?.length ?? 0) + (2 * characters) / 3;
}
