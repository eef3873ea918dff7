import type { Decimal } from "decimal.js";
import { isReal, Real } from "../maths/complex.js";
import { evaluate, type Point } from "../maths/evaluate.js";
import { type Expression, parseExpression } from "../maths/parse.js";
import { samplePoints } from "../maths/same-value.js";
import type { Node } from "../notation/structure.js";
import { isName } from "./names.js";

type Lookup = (bound: string) => Decimal;

/** A set of real numbers, however it was written. It can change only at its bounds. */
interface Region {
  bounds: string[];
  /** What the inequalities are about. */
  subjects: string[];
  has: (x: Decimal, lookUp: Lookup) => boolean;
}

const ORDERS: Record<string, number[]> = { "<": [-1], "≤": [-1, 0], ">": [1], "≥": [0, 1], "=": [0], "≠": [-1, 1] };
const DIGITS = 30;

/** Whether intervals, inequalities and their unions describe the same real numbers. */
export function sameRegion(gold: Node, found: Node): boolean {
  const [a, b] = [regionOf(gold), regionOf(found)];
  if (!a || !b || new Set([...a.subjects, ...b.subjects]).size > 1) return false;
  const bounds = [...new Set([...a.bounds, ...b.bounds])];
  const expressions = bounds.map(parseExpression);
  if (!expressions.every((expression) => expression !== undefined)) return false;
  let isEmpty = true;
  for (const point of samplePoints(expressions)) {
    const values = realsAt(expressions, point);
    if (!values) continue;
    const lookUp: Lookup = (bound) => values[bounds.indexOf(bound)];
    for (const x of probesAround(values)) {
      if (a.has(x, lookUp) !== b.has(x, lookUp)) return false;
      isEmpty &&= !a.has(x, lookUp);
    }
  }
  // Any two points such as (2, 1) and (5, 3) would be equal as empty intervals.
  return !isEmpty;
}

function realsAt(expressions: Expression[], point: Point): Decimal[] | undefined {
  const { values } = evaluate(expressions, point);
  if (!values.every((value) => isReal(value) && !value.re.isNaN())) return undefined;
  return values.map(({ re }) => re.toSignificantDigits(Math.max(DIGITS, Real.precision - 15)));
}

/** Each bound, its mirror image for the sake of |x|, and a number between and beyond them. */
function probesAround(values: Decimal[]): Decimal[] {
  const edges = [new Real(0), ...values.filter((value) => value.isFinite()).flatMap((value) => [value, value.neg()])];
  edges.sort((x, y) => x.comparedTo(y));
  return [
    edges[0].minus(1),
    ...edges.flatMap((edge, index) => [edge, edge.plus(edges[index + 1] ?? edge.plus(1)).div(2)]),
  ];
}

function regionOf(node: Node): Region | undefined {
  switch (node.kind) {
    case "atom":
      return node.text === "ℝ" ? { bounds: [], subjects: [], has: () => true } : undefined;
    case "tuple": {
      if (node.items.length !== 2) return undefined;
      const [low, high] = node.items.map(({ text }) => text);
      return combined(
        [compared(node.brackets[0] === "[" ? "≥" : ">", low), compared(node.brackets[1] === "]" ? "≤" : "<", high)],
        ["∩"],
      );
    }
    case "sets":
      return combined(node.items.map(regionOf), node.signs);
    case "list": {
      if (node.isSet)
        return combined(
          node.items.map(({ text }) => compared("=", text)),
          [],
        );
      const signs = node.joints.map((joint) =>
        /and/.test(joint) || (!/or/.test(joint) && /≠/.test(node.text)) ? "∩" : "∪",
      );
      return combined(node.items.map(regionOf), node.items.every(({ kind }) => kind === "tuple") ? [] : signs);
    }
    case "relation":
      return solutionsOf(node.items, node.signs);
    default:
      return undefined;
  }
}

function solutionsOf(sides: Node[], signs: string[]): Region | undefined {
  const names = sides.map(({ text }) => text.replace(/^\| ?(.+?) ?\|$/, "$1"));
  const place = sides.length === 3 ? 1 : names.findIndex(isName);
  if (sides.length > 3 || place < 0 || !isName(names[place])) return undefined;
  const conditions = signs.map((sign, index) => {
    if (sign === "∈" || (sign === "=" && sides[1].kind !== "atom"))
      return index === place ? regionOf(sides[index + 1]) : undefined;
    return index === place ? compared(sign, sides[index + 1].text) : compared(sign, sides[index].text, -1);
  });
  const region = combined(conditions, ["∩"]);
  const isAbsolute = names[place] !== sides[place].text;
  return (
    region && { ...region, subjects: [names[place]], has: (x, lookUp) => region.has(isAbsolute ? x.abs() : x, lookUp) }
  );
}

function compared(sign: string, bound: string, direction = 1): Region | undefined {
  const orders = ORDERS[sign];
  return (
    orders && {
      bounds: [bound],
      subjects: [],
      has: (x, lookUp) => orders.includes(direction * x.comparedTo(lookUp(bound))),
    }
  );
}

/** From left to right. A missing sign is a union. */
function combined(parts: (Region | undefined)[], signs: string[]): Region | undefined {
  if (parts.length === 0 || !parts.every((part) => part !== undefined)) return undefined;
  return parts.reduce((a, b, index) => ({
    bounds: [...a.bounds, ...b.bounds],
    subjects: [...a.subjects, ...b.subjects],
    has: (x, lookUp) => {
      const [inA, inB, sign = "∪"] = [a.has(x, lookUp), b.has(x, lookUp), signs[index - 1]];
      return sign === "∪" ? inA || inB : inA && inB === (sign === "∩");
    },
  }));
}
