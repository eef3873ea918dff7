import { phraseAt } from "./phrases.js";
import type { Token } from "./tokens.js";
import { isAnimateNoun } from "./vocabulary.js";

/** How far ahead the end of an appositive is looked for. */
const MAX_WORDS = 14;

const isName = (tokens: readonly Token[]): boolean => tokens.length > 0 && tokens.every(({ tag }) => tag === "PROPN");

/** Attaches "(Mara)", ", the heiress," and "named Mara" to the word before them, so that they do not split a clause. */
export function attachAppositives(sentence: readonly Token[]): Token[] {
  const kept: Token[] = [];
  for (let at = 0; at < sentence.length; at++) {
    const token = sentence[at];
    const host = kept.at(-1);
    const mayOpen = /^(?:[(,]|named|called)$/.test(token.word);
    const found = mayOpen ? parseAppositive(sentence.slice(at, at + MAX_WORDS), kept) : undefined;
    if (found) {
      if (host && found.appositive.length > 0) host.appositive ??= found.appositive;
      at += found.length - 1;
    } else if (token.word !== "(" && token.word !== ")") kept.push(token);
  }
  return kept;
}

/** Parses an appositive at the start of `window`. `length` is the number of tokens to consume. */
function parseAppositive(
  window: Token[],
  before: readonly Token[],
): { appositive: Token[]; length: number } | undefined {
  const [opener, ...rest] = window;
  const host = before.at(-1);
  if (opener.word === "(") {
    const end = rest.findIndex(({ word }) => word === ")");
    if (end < 0) return undefined;
    const comma = rest.findIndex(({ word }) => word === ",");
    const inner = rest.slice(0, comma > 0 && comma < end ? comma : end);
    const isAppositive =
      host?.tag === "PROPN"
        ? isRole(inner)
        : inner.length > 0 && inner.every(({ text }) => /^[\p{Lu}\p{Lo}]/u.test(text));
    return { appositive: isAppositive ? inner : [], length: end + 2 };
  }
  if (!host) return undefined;
  if (opener.word !== ",") {
    const name = rest.slice(0, phraseAt(rest, 0)?.end ?? 0);
    const isNaming = opener.word === "named" || /^an?$/.test(before.at(-2)?.word ?? "");
    return isNaming && host.tag === "NOUN" && isName(name) ? { appositive: name, length: name.length + 1 } : undefined;
  }
  const comma = rest.findIndex(({ word }) => word === "," || word === ";");
  const inner = rest.slice(0, comma < 0 ? undefined : comma);
  const [next, afterNext] = comma < 0 ? [] : rest.slice(comma + 1);
  const isList = next?.word === "and" && afterNext?.form === undefined && afterNext?.tag !== "ADV";
  const hasClause = inner.some(
    ({ word, form }, at) => word === "and" || (form === "s" && isAnimateNoun(inner[at - 1]?.word ?? "")),
  );
  if (isList || hasClause || host.appositive || (comma < 0 && window.length === MAX_WORDS)) return undefined;
  const isAppositive =
    host.tag === "PROPN"
      ? isRole(inner) &&
        !isName(inner) &&
        !inner.some(({ tag, form }) => tag === "AUX" || (tag === "VERB" && form !== "ing"))
      : isName(inner) && isAnimateNoun(host.word);
  return isAppositive ? { appositive: inner, length: inner.length + (next ? 2 : 1) } : undefined;
}

/** Whether the tokens describe a character, as "the heiress" or "Mara's driver" does. */
function isRole(tokens: readonly Token[]): boolean {
  const phrase = phraseAt(tokens, 0);
  if (!phrase) return false;
  if (tokens[phrase.end]?.word === "'s") return isRole(tokens.slice(phrase.end + 1));
  return isAnimateNoun(phrase.head.word) || (/^(?:the|an?)$/.test(tokens[0].word) && phrase.end === tokens.length);
}
