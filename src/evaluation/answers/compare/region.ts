import type { Decimal } from "decimal.js";
import { isReal, Real } from "../maths/complex.js";
import { evaluate, type Point } from "../maths/evaluate.js";
import { type Expression, parseExpression } from "../maths/parse.js";
import { samplePoints } from "../maths/same-value.js";
import type { Node } from "../notation/structure.js";
import { isName } from "./names.js";

type BoundLookup = (bound: string) => Decimal;

/** A set of real numbers, however it was written. Membership can change only at its bounds. */
interface Region {
  bounds: string[];
  /** The variables that the inequalities constrain. */
  variables: string[];
  has: (x: Decimal, lookUp: BoundLookup) => boolean;
}

/** For each sign, the results of `comparedTo` that satisfy it. */
const ORDERS: Record<string, number[]> = { "<": [-1], "≤": [-1, 0], ">": [1], "≥": [0, 1], "=": [0], "≠": [-1, 1] };
/** The fewest significant digits to which bounds are rounded before they are compared. */
const DIGITS = 30;

/** Whether intervals, inequalities and their unions describe the same real numbers. */
export function sameRegion(gold: Node, found: Node): boolean {
  const [a, b] = [toRegion(gold), toRegion(found)];
  if (!a || !b || new Set([...a.variables, ...b.variables]).size > 1) return false;
  const bounds = [...new Set([...a.bounds, ...b.bounds])];
  const expressions = bounds.map(parseExpression);
  if (!expressions.every((expression) => expression !== undefined)) return false;
  let isEmpty = true;
  for (const point of samplePoints(expressions)) {
    const values = evaluateReals(expressions, point);
    if (!values) continue;
    const lookUp: BoundLookup = (bound) => values[bounds.indexOf(bound)];
    for (const x of probesAround(values)) {
      if (a.has(x, lookUp) !== b.has(x, lookUp)) return false;
      isEmpty &&= !a.has(x, lookUp);
    }
  }
  // Empty regions never match, or any two points such as (2, 1) and (5, 3) would be equal as empty intervals.
  return !isEmpty;
}

function evaluateReals(expressions: Expression[], point: Point): Decimal[] | undefined {
  const { values } = evaluate(expressions, point);
  if (!values.every((value) => isReal(value) && !value.re.isNaN())) return undefined;
  return values.map(({ re }) => re.toSignificantDigits(Math.max(DIGITS, Real.precision - 15)));
}

/** The values at which to test membership: each bound, its negative (for |x|), and numbers between and beyond them. */
function probesAround(values: Decimal[]): Decimal[] {
  const edges = [new Real(0), ...values.filter((value) => value.isFinite()).flatMap((value) => [value, value.neg()])];
  edges.sort((x, y) => x.comparedTo(y));
  return [
    edges[0].minus(1),
    ...edges.flatMap((edge, index) => [edge, edge.plus(edges[index + 1] ?? edge.plus(1)).div(2)]),
  ];
}

function toRegion(node: Node): Region | undefined {
  switch (node.kind) {
    case "atom":
      return node.text === "ℝ" ? { bounds: [], variables: [], has: () => true } : undefined;
    case "tuple": {
      if (node.items.length !== 2) return undefined;
      const [low, high] = node.items.map(({ text }) => text);
      const above = regionWhere(node.brackets[0] === "[" ? "≥" : ">", low);
      const below = regionWhere(node.brackets[1] === "]" ? "≤" : "<", high);
      return combine([above, below], ["∩"]);
    }
    case "sets":
      return combine(node.items.map(toRegion), node.signs);
    case "list": {
      if (node.isSet) return combine(node.items.map(({ text }) => regionWhere("=", text)));
      const signs = node.separators.map((separator) =>
        /and/.test(separator) || (!/or/.test(separator) && /≠/.test(node.text)) ? "∩" : "∪",
      );
      return combine(node.items.map(toRegion), node.items.every(({ kind }) => kind === "tuple") ? [] : signs);
    }
    case "relation":
      return solutionSet(node.items, node.signs);
    default:
      return undefined;
  }
}

function solutionSet(sides: Node[], signs: string[]): Region | undefined {
  const names = sides.map(({ text }) => text.replace(/^\| ?(.+?) ?\|$/, "$1"));
  const variableAt = sides.length === 3 ? 1 : names.findIndex(isName);
  if (sides.length > 3 || variableAt < 0 || !isName(names[variableAt])) return undefined;
  const conditions = signs.map((sign, index) => {
    if (sign === "∈" || (sign === "=" && sides[1].kind !== "atom"))
      return index === variableAt ? toRegion(sides[index + 1]) : undefined;
    return index === variableAt ? regionWhere(sign, sides[index + 1].text) : regionWhere(sign, sides[index].text, -1);
  });
  const region = combine(conditions, ["∩"]);
  if (!region) return undefined;
  const isAbsolute = names[variableAt] !== sides[variableAt].text;
  const has: Region["has"] = (x, lookUp) => region.has(isAbsolute ? x.abs() : x, lookUp);
  return { bounds: region.bounds, variables: [names[variableAt]], has };
}

/** The region of every x for which `x sign bound` holds. A `direction` of -1 swaps the two sides. */
function regionWhere(sign: string, bound: string, direction = 1): Region | undefined {
  const orders = ORDERS[sign];
  if (!orders) return undefined;
  const has: Region["has"] = (x, lookUp) => orders.includes(direction * x.comparedTo(lookUp(bound)));
  return { bounds: [bound], variables: [], has };
}

/** Combines regions from left to right by set operators. A missing operator is a union. */
function combine(parts: (Region | undefined)[], signs: string[] = []): Region | undefined {
  if (parts.length === 0 || !parts.every((part) => part !== undefined)) return undefined;
  return parts.reduce((a, b, index) => ({
    bounds: [...a.bounds, ...b.bounds],
    variables: [...a.variables, ...b.variables],
    has: (x, lookUp) => {
      const [inA, inB, sign = "∪"] = [a.has(x, lookUp), b.has(x, lookUp), signs[index - 1]];
      return sign === "∪" ? inA || inB : inA && inB === (sign === "∩");
    },
  }));
}
