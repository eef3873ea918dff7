import type { Token } from "./tokens.js";
import { PARTICLES } from "./vocabulary.js";

/** Whether a phrase of place, manner or purpose starts here. */
export function opensAdjunct(tokens: readonly Token[], at: number): boolean {
  const { tag, word, form } = tokens[at];
  if (word === "of" || (PARTICLES.has(word) && at === 0) || (tag === "ADP" && !tokens[at + 1])) return false;
  const isFree = at === 0 ? form !== "ing" : !/^(?:DET|ADP|AUX|PART)$/.test(tokens[at - 1].tag);
  return (
    /^(?:ADP|PUNCT|CCONJ|SCONJ)$/.test(tag) ||
    word === "to" ||
    (isFree && (form === "ing" || (tag === "ADV" && word.endsWith("ly"))))
  );
}

/** Whether no preposition governs the phrase: the cup of "picks up the cup" and "hands Mara the cup". */
export function isObject(tokens: readonly Token[], start: number): boolean {
  return tokens
    .slice(0, start)
    .every(
      ({ tag, word }, at) =>
        (at === 0 && (PARTICLES.has(word) || word === "at")) ||
        (!/^(?:ADP|VERB|AUX|SCONJ|PUNCT)$/.test(tag) && word !== "to"),
    );
}
