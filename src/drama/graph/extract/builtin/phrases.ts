import { isNoun, type Token } from "./tokens.js";
import { COLLECTIVES, isAnimateNoun, PARTICLES } from "./vocabulary.js";

/** A noun phrase, such as "the two tall men", "a group of hens" or "Mr. Gu". `end` is exclusive. */
export interface Phrase {
  start: number;
  end: number;
  head: Token;
}

const MAX_WORDS = 10;
const STANDS_ALONE = /^(?:one|other|others|another|both|two|three)$/;

/** The noun phrase that begins at `start`, if there is one. */
export function phraseAt(tokens: readonly Token[], start: number): Phrase | undefined {
  let head = -1;
  let at = start;
  for (; at < tokens.length && at < start + MAX_WORDS; at++) {
    const { tag, word, form } = tokens[at];
    const next = tokens[at + 1];
    if (COLLECTIVES.has(word) && next?.word === "of" && tokens[at + 2]) {
      const members = phraseAt(tokens.slice(at + 2, start + MAX_WORDS), 0);
      if (members) return { start, end: at + 2 + members.end, head: members.head };
    }
    if (isNoun(tokens[at])) {
      // In "gives the girl flowers" and "pours Mara wine", the person ends the phrase.
      const previous = head < 0 ? undefined : tokens[head];
      if (previous?.tag === "PROPN" && tag !== "PROPN") break;
      if (previous && tag === "PROPN" && previous.tag !== "PROPN" && !isAnimateNoun(previous.word)) break;
      head = at;
      if (tokens[at].appositive) break;
      continue;
    }
    const isParticiple = (form === "ing" || form === "past") && at > start && (isNoun(next) || next?.tag === "ADJ");
    const joinsAdjectives =
      /^(?:and|,)$/.test(word) && tokens[at - 1]?.tag === "ADJ" && next?.tag === "ADJ" && at > start;
    const isDeterminer = tag === "DET" && (at === start || /^(?:all|both)$/.test(tokens[at - 1].word));
    const gradesAdjective =
      at > start && tag === "ADV" && (next?.tag === "ADJ" || next?.form === "past") && tokens[at - 1].tag === "DET";
    const isModifier =
      isDeterminer || gradesAdjective || tag === "ADJ" || tag === "NUM" || isParticiple || joinsAdjectives;
    if (head >= 0 || !(isModifier || STANDS_ALONE.test(word))) break;
  }
  if (head < 0 && at > start && STANDS_ALONE.test(tokens[at - 1].word)) head = at - 1;
  return head < 0 ? undefined : { start, end: head + 1, head: tokens[head] };
}

/** Whether a token is a name, or a noun for a person or a creature. */
export function isPerson({ tag, word }: Token): boolean {
  return tag === "PROPN" || (tag === "NOUN" && isAnimateNoun(word));
}

/** The start of the last noun phrase. With `prefersCharacter`, of the last that is a character, if any is. */
export function lastPhraseStart(tokens: readonly Token[], prefersCharacter: boolean): number | undefined {
  let [last, lastCharacter]: (number | undefined)[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const phrase = phraseAt(tokens, at);
    if (!phrase) continue;
    if (tokens[at - 1]?.word !== "'s") last = at;
    if (isPerson(phrase.head)) lastCharacter = last;
    at = phrase.end - 1;
  }
  return prefersCharacter ? (lastCharacter ?? last) : last;
}

/** Whether the phrase at `start` is a verb's object and not a preposition's: the cup in "picks up the cup". */
export function isObject(tokens: readonly Token[], start: number): boolean {
  const mayPrecede = ({ tag, word }: Token, at: number): boolean =>
    (at === 0 && (PARTICLES.has(word) || word === "at")) ||
    (!/^(?:ADP|VERB|AUX|SCONJ|PUNCT)$/.test(tag) && word !== "to");
  return tokens.slice(0, start).every(mayPrecede);
}
