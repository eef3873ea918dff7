import { createHash } from "node:crypto";
import { TooLarge } from "../limits.js";
import { type Complex, complex, divide, equal, isReal, isZero, Real } from "./complex.js";
import { evaluate, type Point } from "./evaluate.js";
import { type Expression, listUnknowns } from "./parse.js";

/** Each sample point draws its unknowns from one of these ranges. Most functions are defined just above 0. */
const RANGES = [
  [1, 4],
  [0.1, 0.9],
  [-4, -1],
  [-3, 3],
  [4, 9],
  [0.05, 0.45],
  [-0.9, 0.9],
];
/** Expressions with abs, max or min may differ only far from zero. */
const WIDE_RANGES = [...RANGES, [-3, 3], [-9, 9], [-9, 9], [-99, -9], [9, 99], [999, 9999]];
const INTEGER_NAME = /^[kmnN]$/;
/** Operations that need integer arguments or jump at them. */
const DISCRETE_OPERATION =
  /"(?:Floor|Ceil|Factorial2?|Choose|Sum|Product|Common\w+)"|"Power",(?:\["Negate","1"\]|"-1")/;

/** Returns repeatable pseudo-random points at which to compare expressions. Names like n may get integers. */
export function samplePoints(expressions: Expression[]): Point[] {
  if (expressions.every((expression) => listUnknowns(expression).length === 0)) return [() => complex(Number.NaN)];
  const text = JSON.stringify(expressions);
  const isDiscrete = DISCRETE_OPERATION.test(text);
  const ranges = /"(?:Abs|Max|Min)"/.test(text) ? WIDE_RANGES : RANGES;
  const integerFor = (name: string, index: number): Complex =>
    complex(1 + ((index + Math.floor(12 * hashToUnit(name, index >> 2))) % 12));
  const reals = ranges.map(
    ([low, high], index): Point =>
      (name) =>
        isDiscrete && INTEGER_NAME.test(name)
          ? integerFor(name, index)
          : complex((low + (high - low) * hashToUnit(name, index)).toFixed(6)),
  );
  const integers = Array.from(
    { length: isDiscrete ? 12 : 0 },
    (_, index): Point =>
      (name) =>
        integerFor(name, index),
  );
  return [...reals, ...integers];
}

/** A repeatable pseudo-random number from 0 to 1. */
function hashToUnit(name: string, index: number): number {
  return createHash("sha1").update(`${index} ${name}`).digest().readUInt32BE() / 2 ** 32;
}

/** Whether two expressions agree wherever both are defined. */
export function sameValue(a: Expression, b: Expression): boolean {
  return JSON.stringify(a) === JSON.stringify(b) || holdsEverywhere([a, b], ([x, y]) => equal(x, y), 1);
}

/** If `b` is a constant multiple of `a`, returns the constant's sign (1 if it is complex). Otherwise returns 0. */
export function signOfMultiple(a: Expression, b: Expression): number {
  let first: Complex | undefined;
  const isConstant = ([x, y]: Complex[]): boolean => {
    if (isZero(x) || isZero(y)) return isZero(x) && isZero(y);
    const { re, im } = divide(y, x);
    // The ratio is rounded, since each sample point may be evaluated at a different precision.
    const ratio = { re: re.toSignificantDigits(30), im: im.toSignificantDigits(30) };
    first ??= ratio;
    return equal(first, ratio);
  };
  if ([a, b].some((side) => listUnknowns(side).length === 0) || !holdsEverywhere([a, b], isConstant, 2) || !first)
    return 0;
  return isReal(first) ? Real.sign(first.re) : 1;
}

function holdsEverywhere(expressions: Expression[], test: (values: Complex[]) => boolean, minPoints: number): boolean {
  let passed = 0;
  let tooLarge: unknown;
  const complexPoints: Point[] = [];
  for (const point of samplePoints(expressions)) {
    try {
      const { values, becameComplex } = evaluate(expressions, point);
      if (values.some(({ re }) => re.isNaN())) continue;
      if (becameComplex) complexPoints.push(point);
      else if (test(values)) passed++;
      else return false;
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      tooLarge = error;
    }
  }
  if (passed >= minPoints) return true;
  if (tooLarge) throw tooLarge;
  // √a·√b equals √(ab) only for real roots, so complex points are tested only where too few real ones exist.
  return complexPoints.length >= minPoints && complexPoints.every((point) => test(evaluate(expressions, point).values));
}
