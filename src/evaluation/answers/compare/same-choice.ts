import { readChoice } from "../choice.js";

const LETTER = /^(?:\( ?([A-Ja-j]) ?\)|([A-J])[.)]?)$/;
/** A letter and then the choice's own text. */
const LABELLED = /^(?:\( ?([A-J]) ?\) ?[.:]?|([A-J]) ?[.):]) ?(?!,|or\b|and\b|[+*/^=]|\(?[A-J]\)?$)(.+)$/;
const SEVERAL = /^\(?[A-H]\)?(?:(?:,? and |, ?| )?\(?[A-H]\)?)+$/;

interface Choice {
  letter?: string;
  text?: string;
}

/** Undefined unless one of the two names a choice. `sameText` compares the choices' own texts. */
export function sameChoice(
  gold: string,
  found: string,
  sameText: (gold: string, found: string) => boolean,
): boolean | undefined {
  if (SEVERAL.test(gold) && SEVERAL.test(found) && /[, ]/.test(gold + found)) {
    const [a, b] = [gold, found].map((text) => text.match(/[A-H]/g)?.sort().join(""));
    return a === b;
  }
  const [expected, given] = [choiceOf(gold), choiceOf(found)];
  if (expected.letter) {
    // "A + 1" and "2C" name no choice, and a hedge names none either.
    const mayName =
      given.letter || /^[a-j]$|^[A-J] [\d\\]|[a-z]{2}|\p{Script=Han}/u.test(found.replace(/\\[a-z]+/g, "\\"));
    const isHedge = /\bor\b.{0,12}\b[A-J]\b/.test(found);
    const letter = isHedge || !mayName ? undefined : (given.letter ?? readChoice(found));
    if (letter) return letter === expected.letter;
    return expected.text ? sameText(expected.text, found) : undefined;
  }
  return given.letter && given.text && found[0] === "(" && sameText(gold, given.text) ? true : undefined;
}

function choiceOf(text: string): Choice {
  const match = LETTER.exec(text) ?? LABELLED.exec(text);
  return match ? { letter: (match[1] ?? match[2]).toUpperCase(), text: match[3] } : {};
}
