import { isNoun, type Token } from "./tokens.js";
import { COLLECTIVES, isBeing } from "./vocabulary.js";

/** A noun with what stands before it: "the two tall men", "a group of hens", "Mr. Gu". */
export interface Phrase {
  start: number;
  end: number;
  head: Token;
}

const MOST_WORDS = 10;
const STANDS_ALONE = /^(?:one|other|others|another|both|two|three)$/;

export function phraseAt(tokens: readonly Token[], start: number): Phrase | undefined {
  let head = -1;
  let at = start;
  for (; at < tokens.length && at < start + MOST_WORDS; at++) {
    const { tag, word, form } = tokens[at];
    const next = tokens[at + 1];
    if (COLLECTIVES.has(word) && next?.word === "of" && tokens[at + 2]) {
      const members = phraseAt(tokens.slice(at + 2, start + MOST_WORDS), 0);
      if (members) return { start, end: at + 2 + members.end, head: members.head };
    }
    if (isNoun(tokens[at])) {
      // In "gives the girl flowers" and "pours Mara wine", the person ends the phrase.
      const previous = head < 0 ? undefined : tokens[head];
      if (previous?.tag === "PROPN" && tag !== "PROPN") break;
      if (previous && tag === "PROPN" && previous.tag !== "PROPN" && !isBeing(previous.word)) break;
      head = at;
      if (tokens[at].aside) break;
      continue;
    }
    const isParticiple = (form === "ing" || form === "past") && at > start && (isNoun(next) || next?.tag === "ADJ");
    const joinsAdjectives =
      /^(?:and|,)$/.test(word) && tokens[at - 1]?.tag === "ADJ" && next?.tag === "ADJ" && at > start;
    const isDeterminer = tag === "DET" && (at === start || /^(?:all|both)$/.test(tokens[at - 1].word));
    const gradesAdjective =
      at > start && tag === "ADV" && (next?.tag === "ADJ" || next?.form === "past") && tokens[at - 1].tag === "DET";
    const leadsOn =
      isDeterminer || gradesAdjective || tag === "ADJ" || tag === "NUM" || isParticiple || joinsAdjectives;
    if (head >= 0 || !(leadsOn || STANDS_ALONE.test(word))) break;
  }
  if (head < 0 && at > start && STANDS_ALONE.test(tokens[at - 1].word)) head = at - 1;
  return head < 0 ? undefined : { start, end: head + 1, head: tokens[head] };
}

export function isSomeone({ tag, word }: Token): boolean {
  return tag === "PROPN" || (tag === "NOUN" && isBeing(word));
}

/** Where the last noun phrase starts, or the last that is a character if `wantsSomeone`. */
export function lastPhraseStart(tokens: readonly Token[], wantsSomeone: boolean): number | undefined {
  let [last, lastSomeone]: (number | undefined)[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const phrase = phraseAt(tokens, at);
    if (!phrase) continue;
    if (tokens[at - 1]?.word !== "'s") last = at;
    if (isSomeone(phrase.head)) lastSomeone = last;
    at = phrase.end - 1;
  }
  return wantsSomeone ? (lastSomeone ?? last) : last;
}
