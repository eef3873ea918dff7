import { stemmer } from "stemmer";
import { memoized } from "../../../support/memo.js";

export const HAN = /\p{Script=Han}/u;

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

export function tokenize(text: string): string[] {
  return text.match(TOKEN) ?? [];
}

export const stem: (word: string) => string = memoized(stemmer);

export function wordSet(words: string): Set<string> {
  return new Set(words.split(/\s+/));
}

export const ARTICLES: Set<string> = wordSet("a an the another this that");

/** Prepositions, relative pronouns and conjunctions. */
export const LINKING_WORDS: Set<string> = wordSet(
  `of in on at with without by from to for into onto over under behind beside near inside outside through across
  around toward towards who whose which and or as`,
);
