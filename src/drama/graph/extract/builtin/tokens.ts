import { type LexiconEntry, lookUp } from "../../language/lexicon.js";

export interface Token extends LexiconEntry {
  text: string;
  /** `text` in lower case. */
  word: string;
  /** A universal POS tag, or `QUOTE` for a whole quotation. Only names of characters are `PROPN`. */
  tag: string;
  /** An appositive that followed the token: the name for a role, or the role for a name. */
  appositive?: Token[];
}

export function createToken(text: string, tag = ""): Token {
  const word = text.toLowerCase();
  const { tags, form, lemma } = lookUp(text[0] === '"' ? '"' : word);
  return { text, word, tag, tags, form, lemma, appositive: undefined };
}

export const isNoun = (token?: Token): boolean => token?.tag === "NOUN" || token?.tag === "PROPN";

export const joinTokens = (tokens: readonly Token[]): string =>
  tokens
    .map(({ text }) => text)
    .join(" ")
    .replace(/ (?=,|'s\b)/g, "");
