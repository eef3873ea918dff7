import type { Node } from "../notation/structure.js";
import { compact } from "./words.js";

const NAME = /^(?:[a-zA-Z]|\\(?!pi|infty|sqrt|frac)[a-zA-Z]+)(?:_(?:\w|\{[^{}]+\}))?(?: ?\([a-z, ]+\))?$/;

/** Whether a text is the name of a variable or function, such as x, a_n, θ or f(x). */
export function isName(text: string): boolean {
  return NAME.test(text) && text !== "e";
}

/** Returns the name that an assignment gives a value to, such as "x" for "x = 3". */
export function assignedName(node: Node): string | undefined {
  const isAssignment = node.kind === "relation" && /[=≈]/.test(node.signs[0]) && isName(node.items[0].text);
  return isAssignment ? compact(node.items[0].text) : undefined;
}

/** Returns ["x", "y"] for the items "x = 1" and "y = 2". Undefined if a name repeats, or for roots such as x_1 and x_2. */
export function distinctNames(items: Node[]): string[] | undefined {
  const names = items.map(assignedName);
  if (!names.every((name) => name !== undefined) || names.every((name) => /^x_\d$/.test(name))) return undefined;
  return new Set(names).size === names.length && names.length > 1 ? names : undefined;
}
