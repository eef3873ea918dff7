import { type Entry, lookUp } from "./lexicon.js";

export interface Token extends Entry {
  text: string;
  /** In lower case. */
  word: string;
  /** A universal POS tag, or `QUOTE` for a whole quotation. Only names of characters are `PROPN`. */
  tag: string;
  /** What brackets or commas add after it: a name for a role, or a role for a name. */
  aside?: Token[];
}

export function tokenOf(text: string, tag = ""): Token {
  const word = text.toLowerCase();
  const { tags, form, lemma } = lookUp(text[0] === '"' ? '"' : word);
  return { text, word, tag, tags, form, lemma, aside: undefined };
}

export const isNoun = (token?: Token): boolean => token?.tag === "NOUN" || token?.tag === "PROPN";

export const textOf = (tokens: readonly Token[]): string =>
  tokens
    .map(({ text }) => text)
    .join(" ")
    .replace(/ (?=,|'s\b)/g, "");
