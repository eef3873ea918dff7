import { MAX_DIGITS, MAX_TERMS, TooLarge } from "../limits.js";
import { add, type Complex, complex, exp, isReal, multiply, Real } from "./complex.js";
import { OPERATIONS, pi } from "./operations.js";
import type { Expression } from "./parse.js";

/** Assigns a value to each unknown. An unknown function or subscripted name is looked up with its arguments. */
export type Point = (name: string) => Complex;

const BASE_DIGITS = 36;
/** The spread is the largest absolute power of ten among the values met. Evaluation starts with enough digits for this. */
const ORDINARY_SPREAD = 6;

interface Evaluation {
  /** NaN where an expression is undefined. */
  values: Complex[];
  /** Whether real operands gave a complex result, as in the square root of a negative number. */
  becameComplex: boolean;
}

/** Evaluates at a point, with enough precision that the smallest value met is not lost beside the largest. */
export function evaluate(expressions: Expression[], point: Point): Evaluation {
  let allowedSpread = ORDINARY_SPREAD;
  for (;;) {
    Real.set({ precision: BASE_DIGITS + 2 * allowedSpread });
    const evaluator = new Evaluator();
    const values = expressions.map((expression) => evaluator.evaluate(expression, point));
    if (evaluator.spread <= allowedSpread) return { values, becameComplex: evaluator.becameComplex };
    allowedSpread = evaluator.spread + ORDINARY_SPREAD;
  }
}

/** One evaluation at a fixed precision. `spread` is the largest absolute power of ten that it has met. */
class Evaluator {
  spread = 0;
  becameComplex = false;
  private terms = 0;

  evaluate(expression: Expression, point: Point): Complex {
    const value =
      typeof expression === "string"
        ? this.evaluateSymbol(expression, point)
        : this.evaluateOperation(expression, point);
    for (const part of [value.re, value.im]) if (part.isFinite()) this.spread = Math.max(this.spread, Math.abs(part.e));
    if (this.spread > MAX_DIGITS) throw new TooLarge();
    return value;
  }

  private evaluateSymbol(name: string, point: Point): Complex {
    if (/^-?[\d.]/.test(name)) {
      const value = complex(name);
      this.spread = Math.max(this.spread, value.re.decimalPlaces());
      return value;
    }
    if (name === "Pi") return complex(pi());
    if (name === "e") return exp(complex(1));
    if (name === "i") return complex(0, 1);
    return name === "PositiveInfinity" ? complex(Number.POSITIVE_INFINITY) : point(name);
  }

  private evaluateOperation([head, ...operands]: [string, ...Expression[]], point: Point): Complex {
    if (head === "Sum" || head === "Product") return this.sumOrProduct(head, operands, point);
    const values = operands.map((operand) => this.evaluate(operand, point));
    if (values.some(({ re }) => re.isNaN())) return complex(Number.NaN);
    const operation = OPERATIONS.get(head);
    if (!operation) return point(`${head}(${values.map(({ re, im }) => [re.toPrecision(25), im.toPrecision(25)])})`);
    if (head !== "Negate" && head !== "Multiply" && values.some(({ re }) => !re.isFinite())) return complex(Number.NaN);
    const value = operation(...values);
    this.becameComplex ||= !isReal(value) && values.every(isReal);
    return value;
  }

  private sumOrProduct(head: string, [body, index, ...bounds]: Expression[], point: Point): Complex {
    const [from, to] = bounds.map((bound) => this.evaluate(bound, point).re.toNumber());
    if (!Number.isInteger(from) || !Number.isInteger(to)) return complex(Number.NaN);
    this.terms += Math.max(0, to - from + 1);
    if (this.terms > MAX_TERMS || !Number.isSafeInteger(to)) throw new TooLarge();
    let result = complex(head === "Sum" ? 0 : 1);
    for (let step = from; step <= to; step++) {
      const term = this.evaluate(body, (name) => (name === index ? complex(step) : point(name)));
      result = (head === "Sum" ? add : multiply)(result, term);
    }
    return result;
  }
}
