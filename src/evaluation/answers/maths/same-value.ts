import { createHash } from "node:crypto";
import { TooLarge } from "../limits.js";
import { type Complex, complex, divide, equal, isReal, isZero, Real } from "./complex.js";
import { evaluate, type Point } from "./evaluate.js";
import { type Expression, listUnknowns } from "./parse.js";

/** Each point draws its unknowns from one range. Those below 1 are inside the domain of most functions. */
const RANGES = [
  [1, 4],
  [0.1, 0.9],
  [-4, -1],
  [-3, 3],
  [4, 9],
  [0.05, 0.45],
  [-0.9, 0.9],
];
/** Where an expression has a corner, the two sides may part only far out. */
const WIDE_RANGES = [...RANGES, [-3, 3], [-9, 9], [-9, 9], [-99, -9], [9, 99], [999, 9999]];
const COUNTER = /^[kmnN]$/;
const STEPS = /"(?:Floor|Ceil|Factorial2?|Choose|Sum|Product|Common\w+)"|"Power",(?:\["Negate","1"\]|"-1")/;

/** Fixed points at which to compare expressions. Counters such as n are whole where an expression needs that. */
export function samplePoints(expressions: Expression[]): Point[] {
  if (expressions.every((expression) => listUnknowns(expression).length === 0)) return [() => complex(Number.NaN)];
  const text = JSON.stringify(expressions);
  const hasSteps = STEPS.test(text);
  const ranges = /"(?:Abs|Max|Min)"/.test(text) ? WIDE_RANGES : RANGES;
  const counter = (name: string, index: number): Complex =>
    complex(1 + ((index + Math.floor(12 * share(name, index >> 2))) % 12));
  const reals = ranges.map(
    ([low, high], index): Point =>
      (name) =>
        hasSteps && COUNTER.test(name)
          ? counter(name, index)
          : complex((low + (high - low) * share(name, index)).toFixed(6)),
  );
  const wholes = Array.from(
    { length: hasSteps ? 12 : 0 },
    (_, index): Point =>
      (name) =>
        counter(name, index),
  );
  return [...reals, ...wholes];
}

function share(name: string, index: number): number {
  return createHash("sha1").update(`${index} ${name}`).digest().readUInt32BE() / 2 ** 32;
}

/** Whether two expressions agree wherever both are defined. */
export function sameValue(a: Expression, b: Expression): boolean {
  return JSON.stringify(a) === JSON.stringify(b) || holdsEverywhere([a, b], ([x, y]) => equal(x, y), 1);
}

/** The sign of the constant by which `b` is a multiple of `a`: 0 where there is none, and 1 for a complex one. */
export function signOfMultiple(a: Expression, b: Expression): number {
  let first: Complex | undefined;
  const isConstant = ([x, y]: Complex[]): boolean => {
    if (isZero(x) || isZero(y)) return isZero(x) && isZero(y);
    const { re, im } = divide(y, x);
    // Points differ in how many digits they are given.
    const ratio = { re: re.toSignificantDigits(30), im: im.toSignificantDigits(30) };
    first ??= ratio;
    return equal(first, ratio);
  };
  if ([a, b].some((side) => listUnknowns(side).length === 0) || !holdsEverywhere([a, b], isConstant, 2) || !first)
    return 0;
  return isReal(first) ? Real.sign(first.re) : 1;
}

function holdsEverywhere(
  expressions: Expression[],
  test: (values: Complex[]) => boolean,
  fewestPoints: number,
): boolean {
  let passed = 0;
  let tooLarge: unknown;
  const offTheReals: Point[] = [];
  for (const point of samplePoints(expressions)) {
    try {
      const { values, leftReals } = evaluate(expressions, point);
      if (values.some(({ re }) => re.isNaN())) continue;
      if (leftReals) offTheReals.push(point);
      else if (test(values)) passed++;
      else return false;
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      tooLarge = error;
    }
  }
  if (passed >= fewestPoints) return true;
  if (tooLarge) throw tooLarge;
  // √a·√b is √(ab) for real roots only, so complex ones are asked only where there are no others.
  return offTheReals.length >= fewestPoints && offTheReals.every((point) => test(evaluate(expressions, point).values));
}
