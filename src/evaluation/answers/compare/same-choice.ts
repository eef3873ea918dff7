import { readChoice } from "../choice.js";

const LETTER = /^(?:\( ?([A-Ja-j]) ?\)|([A-J])[.)]?)$/;
/** A letter followed by the option's text. */
const LABELLED = /^(?:\( ?([A-J]) ?\) ?[.:]?|([A-J]) ?[.):]) ?(?!,|or\b|and\b|[+*/^=]|\(?[A-J]\)?$)(.+)$/;
const SEVERAL_LETTERS = /^\(?[A-H]\)?(?:(?:,? and |, ?| )?\(?[A-H]\)?)+$/;

/** Compares multiple-choice answers, or returns undefined if neither is one. `sameText` compares option texts. */
export function sameChoice(
  gold: string,
  found: string,
  sameText: (gold: string, found: string) => boolean,
): boolean | undefined {
  if (SEVERAL_LETTERS.test(gold) && SEVERAL_LETTERS.test(found) && /[, ]/.test(gold + found)) {
    const [a, b] = [gold, found].map((text) => text.match(/[A-H]/g)?.sort().join(""));
    return a === b;
  }
  const [expected, given] = [parseChoice(gold), parseChoice(found)];
  if (expected.letter) {
    // Neither maths such as "A + 1" or "2C" nor a hedge such as "A or B" names a choice.
    const mayNameChoice =
      given.letter || /^[a-j]$|^[A-J] [\d\\]|[a-z]{2}|\p{Script=Han}/u.test(found.replace(/\\[a-z]+/g, "\\"));
    const isHedge = /\bor\b.{0,12}\b[A-J]\b/.test(found);
    const letter = isHedge || !mayNameChoice ? undefined : (given.letter ?? readChoice(found));
    if (letter) return letter === expected.letter;
    return expected.text ? sameText(expected.text, found) : undefined;
  }
  return given.letter && given.text && found[0] === "(" && sameText(gold, given.text) ? true : undefined;
}

function parseChoice(text: string): { letter?: string; text?: string } {
  const match = LETTER.exec(text) ?? LABELLED.exec(text);
  return match ? { letter: (match[1] ?? match[2]).toUpperCase(), text: match[3] } : {};
}
