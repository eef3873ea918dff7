import { memoized } from "../../../support/memo.js";
import { type AntonymBits, areOpposite, findAntonyms } from "./antonyms.js";
import { findNegations, isDoubleNegative, type Negation } from "./negations.js";
import { stem, tokenize } from "./words.js";

/** What changes a sentence's meaning but barely changes its embedding: negation, antonyms, hedging and numbers. */
export interface MeaningCues {
  negations: Negation[];
  /** It has a word that implies negation, such as "ignores" or "refuses". */
  isImplicitlyNegative: boolean;
  /** English stems and Chinese characters. */
  words: Set<string>;
  antonyms: AntonymBits;
  /** How many alternatives it hedges between: 3 for "slaps, hugs or kisses". */
  alternatives: number;
  amounts: string[];
}

export type Conflict = "negated" | "the opposite action" | "another amount";

const IMPLICIT_NEGATIVES = new Set(
  `refuse fail reject decline deny ignore disregard overlook miss avoid dodge stop cease quit remain stay keep still silent
  doubt dislike hate lack lose withhold resist prevent forbid unaware unable unsuccessful vain barely hardly spurn rebuff
  distrust disagree disobey`
    .split(/\s+/)
    .map(stem),
);
const CHINESE_IMPLICIT_NEGATIVE = /不|拒|否认|无视|忽[视略]|停|避|躲|错过|失败|沉默|保持|仍|落空/;
const ALTERNATIVE =
  /(?:, \w+)*,? or\b(?! not\b| so\b| else\b)|\b(?:maybe|perhaps|possibly)\b|(?:、\p{Script=Han}{1,3})*或(?!许)|也许|或许/gu;
const TWO_TO_TWELVE = "two three four five six seven eight nine ten eleven twelve".split(" ");
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const NUMBER_WORDS = new Map([
  ...TWO_TO_TWELVE.map((word, at): [string, number] => [word, at + 2]),
  ...TENS.map((word, at): [string, number] => [word, 10 * at + 20]),
]);
const AMOUNT = new RegExp(
  `\\b(?:\\d+(?:[.,]\\d+)*|${[...NUMBER_WORDS.keys()].join("|")})\\b(?![ -](?:hundred|one|two|three|four|five|six|seven|eight|nine))`,
  "g",
);

export const findCues: (sentence: string) => MeaningCues = memoized((sentence) => {
  const lower = sentence.toLowerCase();
  const words = new Set(tokenize(lower).map(stem));
  const negations = findNegations(lower);
  // "Does not run or hide" negates both verbs, and is not a hedge.
  const hedges = negations.length > 0 ? [] : (lower.slice(0, 400).match(ALTERNATIVE) ?? []);
  return {
    negations,
    isImplicitlyNegative:
      [...words].some((word) => IMPLICIT_NEGATIVES.has(word)) ||
      /turns? \S* ?down/.test(lower) ||
      CHINESE_IMPLICIT_NEGATIVE.test(lower),
    words,
    antonyms: findAntonyms(lower, words),
    alternatives: hedges.reduce((total, hedge) => total + hedge.replace(/, or/, "").split(/[,、]/).length, 1),
    amounts: (lower.match(AMOUNT) ?? []).slice(0, 8).map(asDigits),
  };
});

/** Drops trailing thousands, so that the "five" of "five million" equals 5,000,000. */
function asDigits(amount: string): string {
  return String(NUMBER_WORDS.get(amount) ?? amount.replaceAll(",", "").replace(/(?:000)+$/, ""));
}

/** Finds how two sentences contradict each other, if they do. */
export function findConflict(a: MeaningCues, b: MeaningCues): Conflict | undefined {
  const isOpposite = areOpposite(a.antonyms, b.antonyms);
  if (a.negations.length + b.negations.length > 0) {
    if (negates(a, b, isOpposite) || negates(b, a, isOpposite)) return "negated";
    // A negation cancels an antonym: "does not accept" means "rejects".
    const parity = ({ negations }: MeaningCues): number =>
      negations.filter(({ scope }) => scope !== "aside").length % 2;
    if (parity(a) !== parity(b)) return undefined;
  }
  if (isOpposite) return "the opposite action";
  const hasBoth = a.amounts.length > 0 && b.amounts.length > 0;
  return hasBoth && !a.amounts.some((amount) => b.amounts.includes(amount)) ? "another amount" : undefined;
}

/** Whether `negator` negates something that `other` asserts. */
function negates(negator: MeaningCues, other: MeaningCues, isOpposite: boolean): boolean {
  const own = negator.negations.filter(({ word }) => !other.negations.some((negation) => negation.word === word));
  // A double negative: "does not refuse to sign" means "signs".
  if (own.length === 2 && isDoubleNegative(own[0])) return false;
  const count = ({ negations }: MeaningCues, wanted: Negation["scope"]): number =>
    negations.filter(({ scope }) => scope === wanted).length;
  return own.some(({ word, scope }) => {
    // The scope is what is negated: the main verb, a clause or an aside. If both negate the same kind, they may agree.
    if (scope !== "aside" && count(other, scope) >= count(negator, scope)) return false;
    const isExcused = other.isImplicitlyNegative && !negator.isImplicitlyNegative;
    if (word !== undefined && other.words.has(word))
      return scope === "main" || !(isExcused || (scope === "aside" && other.negations.length > 0));
    const isAffirmative =
      !other.isImplicitlyNegative && other.negations.every((negation) => negation.scope === "aside");
    return scope === "main" && !isOpposite && isAffirmative;
  });
}
