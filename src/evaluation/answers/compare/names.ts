import type { Node } from "../notation/structure.js";
import { compact } from "./words.js";

const NAME = /^(?:[a-zA-Z]|\\(?!pi|infty|sqrt|frac)[a-zA-Z]+)(?:_(?:\w|\{[^{}]+\}))?(?: ?\([a-z, ]+\))?$/;

/** Such as x, a_n, θ or f(x). */
export function isName(text: string): boolean {
  return NAME.test(text) && text !== "e";
}

/** The name that "x = 3" gives a value to. */
export function assignedName(node: Node): string | undefined {
  const isAssignment = node.kind === "relation" && /[=≈]/.test(node.signs[0]) && isName(node.items[0].text);
  return isAssignment ? compact(node.items[0].text) : undefined;
}

/** The names of "x = 1, y = 2", where each item has its own. Numbered roots such as x_1 and x_2 do not count. */
export function distinctNames(items: Node[]): string[] | undefined {
  const names = items.map(assignedName);
  if (!names.every((name) => name !== undefined) || names.every((name) => /^x_\d$/.test(name))) return undefined;
  return new Set(names).size === names.length && names.length > 1 ? names : undefined;
}
