import { Decimal } from "decimal.js";
import { TooLarge } from "../limits.js";

/** A private copy of Decimal, so that changing its precision affects no other code. */
export const Real: Decimal.Constructor = Decimal.clone();

export interface Complex {
  re: Decimal;
  im: Decimal;
}

/** Digits at the end of a result that rounding may have spoilt. */
const GUARD_DIGITS = 10;
/** decimal.js knows π and ln 10 to about 1,000 digits, and its series are slow long before that. */
const MAX_SERIES_DIGITS = 500;

export function complex(re: Decimal.Value, im: Decimal.Value = 0): Complex {
  return { re: new Real(re), im: new Real(im) };
}

export const isReal = (z: Complex): boolean => z.im.isZero();
export const isZero = (z: Complex): boolean => z.re.isZero() && z.im.isZero();
export const negate = (z: Complex): Complex => ({ re: z.re.neg(), im: z.im.neg() });
export const modulus = (z: Complex): Decimal => (isReal(z) ? z.re.abs() : Real.hypot(z.re, z.im));

/** Returns zero for a value that is only the rounding error of a number as large as `scale`. */
function dropRoundingError(value: Decimal, scale: Decimal): Decimal {
  return value.e < scale.e - Real.precision + GUARD_DIGITS ? new Real(0) : value;
}

const plus = (a: Decimal, b: Decimal): Decimal => (a.isZero() ? b : dropRoundingError(a.plus(b), a));

export const add = (a: Complex, b: Complex): Complex => ({ re: plus(a.re, b.re), im: plus(a.im, b.im) });
export const subtract = (a: Complex, b: Complex): Complex => add(a, negate(b));

export function equal(a: Complex, b: Complex): boolean {
  return (a.re.eq(b.re) && a.im.eq(b.im)) || isZero(subtract(a, b));
}

export function multiply(a: Complex, b: Complex): Complex {
  if (isReal(a) && isReal(b)) return complex(a.re.times(b.re));
  return { re: plus(a.re.times(b.re), a.im.times(b.im).neg()), im: plus(a.re.times(b.im), a.im.times(b.re)) };
}

export function divide(a: Complex, b: Complex): Complex {
  if (isZero(b)) return complex(Number.NaN);
  if (isReal(b)) return { re: a.re.div(b.re), im: a.im.div(b.re) };
  return divide(multiply(a, { re: b.re, im: b.im.neg() }), complex(b.re.pow(2).plus(b.im.pow(2))));
}

export function power(base: Complex, exponent: Complex): Complex {
  const integer = isReal(exponent) ? nearInteger(exponent.re) : undefined;
  if (isZero(base)) return complex(exponent.re.gt(0) ? 0 : integer?.isZero() ? 1 : Number.NaN);
  if (integer?.abs().lt(1e15)) return integerPower(base, integer.toNumber());
  if (isReal(base) && isReal(exponent)) {
    if (integer && base.re.abs().eq(1)) return integer.mod(2).isZero() ? complex(1) : base;
    if (exponent.re.eq(0.5)) return base.re.isNeg() ? complex(0, base.re.neg().sqrt()) : complex(base.re.sqrt());
    // An odd root of a negative number is the real one, as at school.
    const index = nearInteger(new Real(1).div(exponent.re));
    if (index?.eq(3)) return complex(base.re.cbrt());
    if (base.re.isNeg() && index?.mod(2).eq(1)) return negate(power(negate(base), exponent));
  }
  return exp(multiply(exponent, log(base)));
}

function integerPower(base: Complex, exponent: number): Complex {
  if (isReal(base)) {
    const result = base.re.pow(exponent);
    if (base.re.isFinite() && (result.isZero() || !result.isFinite())) throw new TooLarge();
    return complex(result);
  }
  if (exponent < 0) return divide(complex(1), integerPower(base, -exponent));
  if (exponent === 0) return complex(1);
  const half = integerPower(multiply(base, base), Math.floor(exponent / 2));
  return exponent % 2 === 0 ? half : multiply(half, base);
}

export function nearInteger(value: Decimal): Decimal | undefined {
  const integer = value.round();
  return dropRoundingError(value.minus(integer), value).isZero() ? integer : undefined;
}

/** Throws `TooLarge` where a function computed by a series, such as sin or ln, would be too slow. */
export function checkSeriesArgument(argument: Decimal): Decimal {
  if (Real.precision > MAX_SERIES_DIGITS || argument.e > MAX_SERIES_DIGITS) throw new TooLarge();
  return argument;
}

export const sin = (x: Decimal): Decimal => dropRoundingError(checkSeriesArgument(x).sin(), x);
export const cos = (x: Decimal): Decimal => dropRoundingError(checkSeriesArgument(x).cos(), x);

export function exp({ re, im }: Complex): Complex {
  if (re.abs().gt(1e6)) throw new TooLarge();
  const size = checkSeriesArgument(re).exp();
  return im.isZero() ? complex(size) : { re: size.times(cos(im)), im: size.times(sin(im)) };
}

export function log(z: Complex): Complex {
  const size = dropRoundingError(checkSeriesArgument(modulus(z)).ln(), new Real(1));
  return { re: size, im: isReal(z) && z.re.isPos() ? new Real(0) : Real.atan2(z.im.isZero() ? 0 : z.im, z.re) };
}
