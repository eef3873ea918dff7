import type { Token } from "./tokens.js";
import { PARTICLES } from "./vocabulary.js";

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
