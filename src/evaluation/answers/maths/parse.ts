import { ComputeEngine } from "@cortex-js/compute-engine";
import { memoized } from "../../../support/memo.js";
import { bracketDepths } from "../notation/brackets.js";
import { OPERATIONS } from "./operations.js";
import { CUSTOM_FUNCTIONS, rewriteForParser } from "./parser-workarounds.js";

/** A syntax tree: a number's digits, a name, or an operation's name followed by its operands. */
export type Expression = string | [string, ...Expression[]];

const engine = new ComputeEngine();
for (const name of CUSTOM_FUNCTIONS) engine.declare(name, "function");

const CONSTANTS = new Set(["Pi", "e", "i", "PositiveInfinity"]);
const ALIASES: Record<string, string> = { ExponentialE: "e", ImaginaryUnit: "i", GoldenRatio: "phi" };

class Unreadable extends Error {}

const parseCached = memoized((latex): { expression?: Expression } => {
  // The parser tries every way to close an open bracket, which takes exponential time.
  if (bracketDepths(`${latex} `).at(-1) !== 0) return {};
  try {
    // The canonical form would round numbers and apply rules of its own.
    return { expression: fromMathJson(engine.parse(rewriteForParser(latex), { canonical: false }).json) };
  } catch {
    return {};
  }
});

/** Parses LaTeX, or returns undefined if it is not an expression that can be evaluated. */
export function parseExpression(latex: string): Expression | undefined {
  return parseCached(latex).expression;
}

export function listUnknowns(expression: Expression): string[] {
  if (typeof expression === "string")
    return /^-?[\d.]/.test(expression) || CONSTANTS.has(expression) ? [] : [expression];
  const [head, ...operands] = expression;
  const inner = operands.flatMap(listUnknowns);
  if (head === "Sum" || head === "Product") return inner.filter((name) => name !== operands[1]);
  return OPERATIONS.has(head) ? inner : [head, ...inner];
}

function fromMathJson(json: unknown): Expression {
  if (typeof json === "number") return String(json);
  if (typeof json === "string") {
    if (!/^[a-zA-Z]\w*$/.test(json) || json === "Nothing" || OPERATIONS.has(json)) throw new Unreadable();
    return Object.hasOwn(ALIASES, json) ? ALIASES[json] : json;
  }
  if (!Array.isArray(json)) {
    const { num } = json as { num?: string };
    if (!num || !/^-?[\d.]+(?:e[-+]?\d+)?$/.test(num)) throw new Unreadable();
    return num;
  }
  const [name, first, second, ...others] = json;
  // `rewriteForParser` prefixes its own functions with "our". Among them, `Indexed` is a_n and `Called` is f(x).
  const head = String(name).replace(/^our/, "");
  if (head === "Delimiter" || (head === "List" && json.length === 2)) return fromMathJson(first);
  if (head === "InvisibleOperator") return ["Multiply", ...json.slice(1).map(fromMathJson)];
  if (head === "Apply" && first?.[0] === "InverseFunction")
    return fromMathJson([`Arc${first[1].toLowerCase()}`, second]);
  if ((head === "Sum" || head === "Product") && second?.length === 4 && others.length === 0)
    return [head, ...[first, ...second.slice(1)].map(fromMathJson)];
  if (head === "Indexed") return [`${first}_`, ...json.slice(2).map(fromMathJson)];
  if (head === "Called") return [`${first}()`, ...json.slice(2).map(fromMathJson)];
  if (["OverVector", "OverBar", "Prime"].includes(head) && typeof first === "string") return json.join("_");
  const operation = OPERATIONS.get(head);
  if (!operation || json.length <= Math.max(1, operation.length)) throw new Unreadable();
  return [head, ...json.slice(1).map(fromMathJson)];
}
