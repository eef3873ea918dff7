import { memoized } from "../../../support/memo.js";
import { areOpposite, type Sides, sidesOf } from "./antonyms.js";
import { type Denial, denialsOf, deniesARefusal } from "./negations.js";
import { stem, tokenize } from "./words.js";

/** What an embedding barely sees in a sentence: whether it is denied or hedged, which way it goes, and its amounts. */
export interface Stance {
  denials: Denial[];
  /** It may say "not" in other words, as "ignores" does. */
  isNegativeInSense: boolean;
  /** English stems and Chinese characters. */
  words: Set<string>;
  sides: Sides;
  /** How many accounts it offers in place of one: 3 for "slaps, hugs or kisses". */
  alternatives: number;
  amounts: string[];
}

export type Conflict = "negated" | "the opposite action" | "another amount";

const NEGATIVE_IN_SENSE = new Set(
  `refuse fail reject decline deny ignore disregard overlook miss avoid dodge stop cease quit remain stay keep still silent
  doubt dislike hate lack lose withhold resist prevent forbid unaware unable unsuccessful vain barely hardly spurn rebuff
  distrust disagree disobey`
    .split(/\s+/)
    .map(stem),
);
const CHINESE_NEGATIVE_IN_SENSE = /不|拒|否认|无视|忽[视略]|停|避|躲|错过|失败|沉默|保持|仍|落空/;
const ALTERNATIVE =
  /(?:, \w+)*,? or\b(?! not\b| so\b| else\b)|\b(?:maybe|perhaps|possibly)\b|(?:、\p{Script=Han}{1,3})*或(?!许)|也许|或许/gu;
const NUMBER_WORDS = new Map([
  ..."two three four five six seven eight nine ten eleven twelve"
    .split(" ")
    .map((word, at): [string, number] => [word, at + 2]),
  ..."twenty thirty forty fifty sixty seventy eighty ninety"
    .split(" ")
    .map((word, at): [string, number] => [word, 10 * at + 20]),
]);
const AMOUNT = new RegExp(
  `\\b(?:\\d+(?:[.,]\\d+)*|${[...NUMBER_WORDS.keys()].join("|")})\\b(?![ -](?:hundred|one|two|three|four|five|six|seven|eight|nine))`,
  "g",
);

export const readStance: (sentence: string) => Stance = memoized((sentence) => {
  const lower = sentence.toLowerCase();
  const words = new Set(tokenize(lower).map(stem));
  const denials = denialsOf(lower);
  // "Does not run or hide" denies both, and hedges nothing.
  const hedges = denials.length > 0 ? [] : (lower.slice(0, 400).match(ALTERNATIVE) ?? []);
  return {
    denials,
    isNegativeInSense:
      [...words].some((word) => NEGATIVE_IN_SENSE.has(word)) ||
      /turns? \S* ?down/.test(lower) ||
      CHINESE_NEGATIVE_IN_SENSE.test(lower),
    words,
    sides: sidesOf(lower, words),
    alternatives: hedges.reduce((total, hedge) => total + hedge.replace(/, or/, "").split(/[,、]/).length, 1),
    amounts: (lower.match(AMOUNT) ?? []).slice(0, 8).map(asDigits),
  };
});

/** Thousands are dropped, so that "five million" is 5,000,000. */
function asDigits(amount: string): string {
  return String(NUMBER_WORDS.get(amount) ?? amount.replaceAll(",", "").replace(/(?:000)+$/, ""));
}

export function conflictOf(a: Stance, b: Stance): Conflict | undefined {
  const isOpposite = areOpposite(a.sides, b.sides);
  if (a.denials.length + b.denials.length > 0) {
    if (denies(a, b, isOpposite) || denies(b, a, isOpposite)) return "negated";
    // "Does not accept" is "rejects".
    const firm = ({ denials }: Stance): number => denials.filter(({ scope }) => scope !== "aside").length % 2;
    if (firm(a) !== firm(b)) return undefined;
  }
  if (isOpposite) return "the opposite action";
  const hasBoth = a.amounts.length > 0 && b.amounts.length > 0;
  return hasBoth && !a.amounts.some((amount) => b.amounts.includes(amount)) ? "another amount" : undefined;
}

function denies(denier: Stance, other: Stance, isOpposite: boolean): boolean {
  const own = denier.denials.filter(({ word }) => !other.denials.some((theirs) => theirs.word === word));
  // "Does not refuse to sign" is "signs".
  if (own.length === 2 && deniesARefusal(own[0])) return false;
  const count = ({ denials }: Stance, wanted: Denial["scope"]): number =>
    denials.filter(({ scope }) => scope === wanted).length;
  return own.some(({ word, scope }) => {
    // Two denials of one scope may be one denial in other words.
    if (scope !== "aside" && count(other, scope) >= count(denier, scope)) return false;
    const isExcused = other.isNegativeInSense && !denier.isNegativeInSense;
    if (word !== undefined && other.words.has(word))
      return scope === "main" || !(isExcused || (scope === "aside" && other.denials.length > 0));
    return (
      scope === "main" &&
      !isOpposite &&
      !other.isNegativeInSense &&
      other.denials.every((theirs) => theirs.scope === "aside")
    );
  });
}
