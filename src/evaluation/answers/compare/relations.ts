import { parseExpression } from "../maths/parse.js";
import { signOfMultiple } from "../maths/same-value.js";
import { splitOutside } from "../notation/brackets.js";
import { type Node, parseStructure } from "../notation/structure.js";
import { assignedName, isName } from "./names.js";
import { compact } from "./words.js";

type Relation = Node & { kind: "relation" };
type Comparer = (gold: Node, found: Node) => boolean;

const REVERSED: Record<string, string> = { "<": ">", ">": "<", "≤": "≥", "≥": "≤" };
const reversed = (sign: string): string => REVERSED[sign] ?? sign;
const isEquation = ({ signs }: Relation): boolean => signs.every((sign) => "=≈∈".includes(sign));
const isSum = ({ text }: Node): boolean => splitOutside(text, /(?<=\S ?)[-+]/g).parts.length > 1;
const hasUnknown = ({ text }: Node): boolean => /[a-df-hj-zA-Z]/.test(text.replace(/\\[a-z]+/g, ""));

/** Returns the values that an answer states: 1/3 and 0.33 for "x = 1/3 ≈ 0.33", and none for the equation "x + y = 0". */
export function statedValues(node: Relation, side: "gold" | "found"): Node[] {
  // `side` says whose answer this is: "gold" is the reference, and "found" is the model's.
  if (!isEquation(node)) return [];
  const { items, signs } = node;
  const approximateAt = signs.indexOf("≈");
  const isNumberFirst = approximateAt === 0 && !hasUnknown(items[0]) && !isName(items[0].text);
  const exactAt = approximateAt > 0 || isNumberFirst ? approximateAt : signs.length;
  const [left, value] = [items[0], items[exactAt]];
  if (items.length === 2 && !hasUnknown(left) && hasUnknown(value) && isSum(value)) return [];
  if (items.length === 2 && isName(value.text) && /^-?[\d.]+$/.test(left.text)) return [left];
  if (items.length === 2 && hasUnknown(left)) {
    // A reply may well end in "m + n = 113", but a gold answer of that form is an equation.
    const isEquationItself = side === "gold" ? isSum(left) : isSum(left) && (value.text === "0" || hasUnknown(value));
    if (isEquationItself || /^\d+ ?[xyz]$/.test(left.text)) return [];
  }
  return [value, ...items.slice(exactAt + 1)];
}

/** Whether two equations or inequalities are equivalent. `same` compares their sides. */
export function sameRelation(gold: Relation, found: Relation, same: Comparer): boolean {
  const signs = [gold, found].map((node) => node.signs.join("").replaceAll("≈", "="));
  const sameSides = (sides: Node[]): boolean => gold.items.every((item, index) => same(item, sides[index]));
  if (signs[0] === signs[1] && sameSides(found.items)) return true;
  if (signs[0] === [...signs[1]].map(reversed).reverse().join("") && sameSides(found.items.toReversed())) return true;
  if (isEquation(gold) && isEquation(found) && namesAgree(gold, found)) {
    const values = statedValues(found, "found").map((value) => renameVariable(gold, found, value));
    if (statedValues(gold, "gold").some((expected) => values.some((value) => same(expected, value)))) return true;
  }
  if (signs.some((sign) => !/^[=≠<>≤≥]$/.test(sign))) return false;
  // Moving terms across and multiplying by a constant do not change a relation.
  const [a, b] = [gold, found].map(({ items }) => items.map(({ text }) => parseExpression(text)));
  if (!a[0] || !a[1] || !b[0] || !b[1]) return false;
  const sign = signOfMultiple(["Subtract", a[0], a[1]], ["Subtract", b[0], b[1]]);
  return sign !== 0 && signs[0] === (sign > 0 ? signs[1] : reversed(signs[1]));
}

/**
 * Whether two left-hand sides can name the same thing. "x = 3" is not "y = 3", but "y = 2x" is "f(x) = 2x", and a name
 * spelled as a word matches any other.
 */
function namesAgree(gold: Relation, found: Relation): boolean {
  const [a, b] = [gold, found].map(({ items }) =>
    compact(items[0].text)
      .replace(/\([a-z]\)$|_n$/, "()")
      .replace(/^x_\d$/, "x"),
  );
  if (a === b || [a, b].some((name) => /^[a-zA-Z]{4,}$/.test(name))) return true;
  if ([a, b].includes("y")) return [a, b].some((name) => name.endsWith("()"));
  return [gold, found].some((node) => !hasUnknown(node.items[0]) && !assignedName(node));
}

/** Rewrites the value of "f(t) = 2t" in the variable of the gold answer's "f(x) = …". */
function renameVariable(gold: Relation, found: Relation, value: Node): Node {
  const [to, from] = [gold, found].map((node) => /\(([a-z])\)$/.exec(assignedName(node) ?? "")?.[1]);
  if (!to || !from || to === from) return value;
  const swapped = value.text.replace(/\\?[a-zA-Z]+/g, (run) =>
    run[0] === "\\" ? run : run.replace(/./g, (letter) => (letter === from ? to : letter === to ? from : letter)),
  );
  return parseStructure(swapped);
}
