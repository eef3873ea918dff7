import type { Decimal } from "decimal.js";
import { MAX_TERMS, TooLarge } from "../limits.js";
import * as z from "./complex.js";
import { type Complex, complex, Real } from "./complex.js";

type Operation = (...operands: Complex[]) => Complex;

export const pi = (): Decimal => z.checkSeriesArgument(new Real(-1)).acos();
const inverse = (x: Decimal): Decimal => (x.isZero() ? new Real(Number.NaN) : new Real(1).div(x));
/** Wraps a function of real numbers, which gives NaN for a complex operand. `integer` and `natural` do likewise. */
const real =
  (compute: (...operands: Decimal[]) => Decimal.Value): Operation =>
  (...operands) =>
    complex(operands.every(z.isReal) ? compute(...operands.map(({ re }) => re)) : Number.NaN);
const integer = (compute: (...operands: bigint[]) => bigint): Operation =>
  real((...operands) => {
    const integers = operands.map(z.nearInteger);
    if (!integers.every((rounded) => rounded !== undefined)) return Number.NaN;
    return compute(...integers.map((rounded) => BigInt(rounded.toFixed()))).toString();
  });
const natural =
  (compute: (...operands: bigint[]) => bigint): Operation =>
  (...operands) =>
    operands.some(({ re }) => re.lt(0)) ? complex(Number.NaN) : integer(compute)(...operands);
const logarithm = (x: Complex, base = complex(10)): Complex => z.divide(z.log(x), z.log(base));
const hyperbolic = (x: Complex, sign: number): Complex =>
  z.divide(z.add(z.exp(x), z.multiply(complex(sign), z.exp(z.negate(x)))), complex(2));

function fallingFactorial(from: bigint, count: bigint, step = 1n): bigint {
  if (count > MAX_TERMS) throw new TooLarge();
  let product = 1n;
  for (let index = 0n; index < count; index++) product *= from - index * step;
  return product;
}

function gcd(a: bigint, b: bigint): bigint {
  return b === 0n ? a : gcd(b, a % b);
}

/** The supported operations, by their MathJSON names. */
export const OPERATIONS: ReadonlyMap<string, Operation> = new Map(
  Object.entries<Operation>({
    Add: (...terms) => terms.reduce(z.add),
    Subtract: z.subtract,
    Negate: z.negate,
    Multiply: (...factors) => factors.reduce(z.multiply),
    Divide: z.divide,
    Rational: z.divide,
    Power: z.power,
    Sqrt: (x) => z.power(x, complex(0.5)),
    Root: (x, index) => z.power(x, z.divide(complex(1), index)),
    Exp: z.exp,
    Ln: z.log,
    Log: logarithm,
    Lg: logarithm,
    Lb: (x) => logarithm(x, complex(2)),
    Abs: (x) => complex(z.modulus(x)),
    Floor: real((x) => z.nearInteger(x) ?? x.floor()),
    Ceil: real((x) => z.nearInteger(x) ?? x.ceil()),
    Max: real((...all) => Real.max(...all)),
    Min: real((...all) => Real.min(...all)),
    Degrees: real((x) => x.times(pi()).div(180)),
    Sin: real(z.sin),
    Cos: real(z.cos),
    Tan: real((x) => z.sin(x).times(inverse(z.cos(x)))),
    Cot: real((x) => z.cos(x).times(inverse(z.sin(x)))),
    Sec: real((x) => inverse(z.cos(x))),
    Csc: real((x) => inverse(z.sin(x))),
    Arcsin: real((x) => z.checkSeriesArgument(x).asin()),
    Arccos: real((x) => z.checkSeriesArgument(x).acos()),
    Arctan: real((x) => z.checkSeriesArgument(x).atan()),
    Arccot: real((x) => pi().div(2).minus(z.checkSeriesArgument(x).atan())),
    Arcsec: real((x) => z.checkSeriesArgument(inverse(x)).acos()),
    Arccsc: real((x) => z.checkSeriesArgument(inverse(x)).asin()),
    Sinh: (x) => hyperbolic(x, -1),
    Cosh: (x) => hyperbolic(x, 1),
    Tanh: (x) => z.divide(hyperbolic(x, -1), hyperbolic(x, 1)),
    Factorial: natural((n) => fallingFactorial(n, n)),
    Factorial2: natural((n) => fallingFactorial(n, (n + 1n) / 2n, 2n)),
    Choose: natural((n, k) => {
      if (k > n) return 0n;
      const fewer = 2n * k < n ? k : n - k;
      return fallingFactorial(n, fewer) / fallingFactorial(fewer, fewer);
    }),
    CommonDivisor: natural((...all) => all.reduce(gcd)),
    CommonMultiple: natural((...all) => all.reduce((a, b) => (a * b) / (gcd(a, b) || 1n))),
  }),
);
