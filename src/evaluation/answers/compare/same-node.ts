import { type Node, parseStructure } from "../notation/structure.js";
import { assignedName, distinctNames } from "./names.js";
import { sameRegion } from "./region.js";
import { sameRelation, statedValues } from "./relations.js";
import { sameAtom } from "./same-atom.js";
import { compact } from "./words.js";

type List = Node & { kind: "list" };

/** Symbols that occur in a set of real numbers, but not in a point or a list of solutions. */
const REGION_SYMBOL = /[<>≤≥≠∪∩∖ℝ]|\\infty/;

const isOr = (separator: string): boolean => separator.includes("or");

/** Whether the reference answer (`gold`) and the model's (`found`) are equivalent. An atom is an answer with no parts. */
export function sameNode(gold: Node, found: Node): boolean {
  if (compact(gold.text) === compact(found.text)) return true;
  return sameShape(gold, found) || (REGION_SYMBOL.test(gold.text + found.text) && sameRegion(gold, found));
}

function sameShape(gold: Node, found: Node): boolean {
  if (gold.kind === "atom" && found.kind === "atom") return sameAtom(gold.text, found.text);
  if (gold.kind === "relation" && found.kind === "relation") return sameRelation(gold, found, sameNode);
  if (gold.kind === "list" && found.kind === "list") return sameList(gold, found);
  if (gold.kind === "list" && gold.items.length === 1) return sameNode(gold.items[0], found);
  if (found.kind === "list" && found.items.length === 1) return sameNode(gold, found.items[0]);
  // "3/4, or 75%" gives one answer twice.
  const hasAlternatives = found.kind === "list" && found.items.length > 1 && found.separators.every(isOr);
  if (hasAlternatives && found.items.every((item) => sameNode(gold, item))) return true;
  if (gold.kind === "relation") {
    if (statedValues(gold, "gold").some((value) => sameNode(value, found))) return true;
    // An expression in x may stand for its curve.
    return (
      found.kind === "atom" && /^[^y]*x[^y]*$/.test(found.text) && sameNode(gold, parseStructure(`y=${found.text}`))
    );
  }
  if (found.kind === "relation") return statedValues(found, "found").some((value) => sameNode(gold, value));
  if (gold.kind === "atom" || found.kind === "atom") return false;
  if (gold.kind === "sets" && found.kind === "sets") {
    const signs = [...gold.signs, ...found.signs];
    return signs.every((sign) => sign === signs[0] && "∪∩".includes(sign)) && inAnyOrder(gold.items, found.items);
  }
  if (gold.kind === "matrix" && found.kind === "matrix")
    return gold.columns === found.columns && inOrder(gold.items, found.items);
  if (gold.kind === "tuple" && found.kind === "tuple") {
    // With more than two items, square brackets cannot be an interval.
    return (gold.brackets === found.brackets || gold.items.length > 2) && inOrder(gold.items, found.items);
  }
  const [a, b] = [toCoordinates(gold, found), toCoordinates(found, gold)];
  return a !== undefined && b !== undefined && inOrder(a, b);
}

/** Returns a node's items in order, if it can stand for a point, a vector or the rows of a matrix. */
function toCoordinates(node: Node, other: Node): Node[] | undefined {
  if (node.kind === "tuple") {
    const isPoint =
      node.brackets === "()" || (node.brackets === "[]" && (other.kind === "matrix" || node.items.length > 2));
    return isPoint ? node.items : undefined;
  }
  if (node.kind === "matrix") {
    const { items, columns } = node;
    if (columns === 1 || columns === items.length) return items;
    return Array.from({ length: items.length / columns }, (_, index) => {
      const row = items.slice(index * columns, (index + 1) * columns);
      return { kind: "tuple", text: `[${row.map(({ text }) => text)}]`, items: row, brackets: "[]" };
    });
  }
  if (node.kind !== "list" || node.isSet || node.separators.some(isOr)) return undefined;
  const names = distinctNames(node.items);
  if (!names) return node.items.some(assignedName) ? undefined : node.items;
  const isAlphabetical = names.every((name) => /^[a-dx-z]$/.test(name));
  return isAlphabetical ? names.toSorted().map((name) => node.items[names.indexOf(name)]) : node.items;
}

function sameList(gold: List, found: List): boolean {
  // Only their order says which of the bare values is x and which is y.
  if (distinctNames(gold.items) && !found.items.some(assignedName)) return inOrder(gold.items, found.items);
  const usesAnd = [gold, found].map(({ separators }) => separators.some((separator) => separator.includes("and")));
  if (usesAnd[0] !== usesAnd[1] && /[<>≤≥]/.test(gold.text) && [gold, found].some(({ text }) => /\bor\b/.test(text)))
    return false;
  // A repeated number may be a double root, and must match. A repeated tuple is only a slip, and is ignored.
  const mayRepeat = found.items.length > gold.items.length && found.items.some(({ kind }) => kind === "tuple");
  if (!gold.isSet && !found.isSet && !mayRepeat) return inAnyOrder(gold.items, found.items);
  return (
    gold.items.every((a) => found.items.some((b) => sameNode(a, b))) &&
    found.items.every((b) => gold.items.some((a) => sameNode(a, b)))
  );
}

function inOrder(gold: Node[], found: Node[]): boolean {
  return gold.length === found.length && gold.every((item, index) => sameNode(item, found[index]));
}

function inAnyOrder(gold: Node[], found: Node[]): boolean {
  const unused = [...found];
  return (
    gold.length === found.length &&
    gold.every((item) => {
      const identical = unused.findIndex(({ text }) => text === item.text);
      const index = identical >= 0 ? identical : unused.findIndex((other) => sameNode(item, other));
      return index >= 0 && unused.splice(index, 1).length > 0;
    })
  );
}
