import { isReal, Real } from "../maths/complex.js";
import { evaluate } from "../maths/evaluate.js";
import { type Expression, listUnknowns, parseExpression } from "../maths/parse.js";
import { sameValue, samplePoints } from "../maths/same-value.js";
import { splitOutside } from "../notation/brackets.js";
import { sameBase, sameClock } from "./numerals.js";
import { parseQuantity } from "./quantity.js";
import { compact, isWords, numberWordsToDigits, sameWords } from "./words.js";

const DECIMAL = /^[-+]? ?\d*\.(\d+)$/;
/**
 * The fewest digits with which a decimal may stand for an exact value. The gold answer may have fewer, since a short
 * one shows that the problem asked for rounding.
 */
const ROUNDED_ANSWER = { digits: 5, places: 3 };
const ROUNDED_GOLD = { digits: 3, places: 2 };

/** Compares two answers that have no parts: words, times, ratios, quantities or expressions. */
export function sameAtom(goldText: string, foundText: string): boolean {
  const [gold, found] = [numberWordsToDigits(goldText), numberWordsToDigits(foundText)];
  if (compact(gold) === compact(found)) return true;
  if (isWords(gold) || isWords(found)) return sameWords(gold, found);
  return sameClock(gold, found) ?? sameBase(gold, found) ?? sameRatio(gold, found) ?? sameQuantity(gold, found);
}

function sameRatio(gold: string, found: string): boolean | undefined {
  const [a, b] = [gold, found].map((text) => splitOutside(text, /:/g).parts);
  if (a.length === 1 && b.length === 1) return undefined;
  const quotients = ([first, ...others]: string[]): string[] =>
    others.length === 0 ? [first] : others.map((other) => `\\frac{${first}}{${other}}`);
  const [x, y] = [quotients(a), quotients(b)];
  return x.length === y.length && x.every((quotient, index) => sameNumber(quotient, y[index]));
}

function sameQuantity(gold: string, found: string): boolean {
  const [a, b] = [parseQuantity(gold), parseQuantity(found)];
  const [fewer, more] = [a.nouns, b.nouns].sort((x, y) => x.length - y.length);
  if (!fewer.every((noun) => more.includes(noun))) return false;
  const [aInBaseUnits, bInBaseUnits] = [a, b].map(({ value, size }) => `(${value})\\cdot ${size}`);
  if (a.dimension && b.dimension) {
    if (a.dimension !== b.dimension) return false;
    return a.size === b.size ? sameNumber(a.value, b.value) : sameNumber(aInBaseUnits, bInBaseUnits);
  }
  if (sameNumber(a.value, b.value)) return true;
  // A percentage (dimension "share") or an angle also equals a plain number: 50% is 0.5, and 180° is π.
  if (/^(?:share|angle)\^1$/.test(a.dimension))
    return sameNumber(aInBaseUnits, b.value) || (sameNumber(a.value, `100(${b.value})`) && a.dimension[0] === "s");
  if (/^(?:share|angle)\^1$/.test(b.dimension))
    return sameNumber(a.value, bInBaseUnits) || (sameNumber(`100(${a.value})`, b.value) && b.dimension[0] === "s");
  // What looked like a unit may be a variable, as in "2 m" against "m + m".
  return a.dimension !== b.dimension && sameNumber(gold, found);
}

function sameNumber(gold: string, found: string): boolean {
  if (/^-?\d+(?:\.\d+)?$/.test(gold) && /^-?\d+(?:\.\d+)?$/.test(found)) return new Real(gold).eq(found);
  const [a, b] = [parseExpression(gold), parseExpression(found)];
  if (!a || !b) return compact(gold) === compact(found);
  if (sameValue(a, b)) return true;
  if (DECIMAL.test(gold) && !DECIMAL.test(found) && isRounded(gold, b, ROUNDED_GOLD)) return true;
  if (DECIMAL.test(found) && !DECIMAL.test(gold) && isRounded(found, a, ROUNDED_ANSWER)) return true;
  const [otherGold, otherFound] = [gold, found].map((text) => alternativeReading(text, `${gold} ${found}`));
  return (otherGold !== gold || otherFound !== found) && sameNumber(otherGold, otherFound);
}

/** Rewrites ambiguous notation. Where either answer has ln, a log with no base is natural. nπ and kπ are the same. */
function alternativeReading(text: string, both: string): string {
  const natural = both.includes("\\ln") ? text.replace(/\\log(?! ?_)/g, "\\ln") : text;
  return natural.replace(/(?<![a-zA-Z])n(?= ?\\pi)|(?<=\\pi )n(?![a-zA-Z])/g, "k");
}

function isRounded(decimal: string, exact: Expression, minimum: { digits: number; places: number }): boolean {
  const rounded = new Real(decimal.replace(" ", ""));
  const places = DECIMAL.exec(decimal)?.[1].length ?? 0;
  if (rounded.precision() < minimum.digits || rounded.decimalPlaces() < minimum.places) return false;
  if (listUnknowns(exact).length > 0) return false;
  const [value] = evaluate([exact, rounded.toFixed()], samplePoints([exact])[0]).values;
  return isReal(value) && value.re.toDecimalPlaces(places).eq(rounded);
}
