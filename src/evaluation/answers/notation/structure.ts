import { TooLarge } from "../limits.js";
import { groupEnd, splitOutside } from "./brackets.js";
import { parseMatrix } from "./matrices.js";

/** The outer shape of an answer. Expressions stay as text. */
export type Node = { text: string } & (
  | { kind: "atom" }
  /** Solutions in any order. `isSet` is true where they are in braces. */
  | { kind: "list"; items: Node[]; isSet: boolean; separators: string[] }
  /** A point, a vector or an interval: the other answer decides which. */
  | { kind: "tuple"; items: Node[]; brackets: string }
  | { kind: "matrix"; items: Node[]; columns: number }
  | { kind: "relation"; items: Node[]; signs: string[] }
  | { kind: "sets"; items: Node[]; signs: string[] }
);

/** In a normalised answer, ⏎ stands for LaTeX's line break. */
const LIST_SEPARATOR = /,? ?\b(?:and|or)\b|[,⏎]/g;
/** The most ± signs in one expression, since each doubles its cases. */
const MAX_PLUS_MINUS = 4;

/** Splits a normalised answer into its lists, tuples, matrices, relations and set operations. */
export function parseStructure(text: string): Node {
  const matrix = parseMatrix(text);
  if (matrix) return { kind: "matrix", text, items: matrix.flat().map(parseStructure), columns: matrix[0].length };
  // A LaTeX environment has separators of its own, so it is wrapped in braces to keep it from being split.
  const guarded = text.includes("\\begin") ? text.replace(/\\begin.*?\\end\{\w+\}/g, "{$&}") : text.replace(/&/g, "");
  const split = (pattern: RegExp): { parts: string[]; separators: string[] } => {
    const { parts, separators } = splitOutside(guarded, pattern);
    return { parts: parts.map((part) => part.replace(/\{(\\begin.*?\\end\{\w+\})\}/g, "$1")), separators };
  };

  for (const pattern of [/;/g, LIST_SEPARATOR]) {
    const { parts, separators } = split(pattern);
    if (parts.length === 1) continue;
    // Between semicolons, "x = 1, y = 2" is one solution.
    const items = parts
      .filter(Boolean)
      .map(parseStructure)
      .flatMap((item) =>
        item.kind === "list" && !item.isSet && (pattern === LIST_SEPARATOR || !item.text.includes("="))
          ? item.items
          : [item],
      );
    return items.length === 1 ? items[0] : { kind: "list", text, items, isSet: false, separators };
  }
  if (/\\pm|\\mp/.test(text) && !/^\\?\{.*\}$|[∈≠∖]/.test(text)) {
    return { kind: "list", text, items: expandPlusMinus(text).map(parseStructure), isSet: false, separators: ["or"] };
  }
  for (const [kind, pattern] of [
    ["relation", /[=≈≠<>≤≥∈]/g],
    ["sets", /[∪∩∖]|(?<=ℝ ?)-|-(?= ?\\\{)/g],
  ] as const) {
    const { parts, separators: signs } = split(pattern);
    if (parts.length > 1 && !parts.includes("")) return { kind, text, items: parts.map(parseStructure), signs };
  }
  return parseBracketed(text) ?? { kind: "atom", text };
}

function parseBracketed(text: string): Node | undefined {
  if (text === "∅") return { kind: "list", text, items: [], isSet: true, separators: [] };
  const match = /^(\\?\{|[([<])(.*?)(\\?\}|[)\]>])$/.exec(text);
  if (!match || (match[1] !== "<" && groupEnd(text, 0) !== text.length - 1)) return undefined;
  const [, open, inside, close] = match.map((part) => part.trim());
  if (open.endsWith("{")) return parseSet(text, inside);
  const { parts } = splitOutside(inside, splitOutside(inside, /;/g).parts.length > 1 ? /;/g : /,/g);
  if (parts.length === 1) return undefined;
  const items = parts.map(parseStructure);
  return { kind: "tuple", text, items, brackets: open === "<" ? "()" : open + close };
}

function parseSet(text: string, inside: string): Node {
  const condition = /^[a-z](?: ?∈ ?ℝ)? ?[|:](.*[=≠<>≤≥∈].*)$/.exec(inside)?.[1];
  if (condition) return parseStructure(condition.trim());
  const content = parseStructure(inside);
  const items = inside === "" ? [] : content.kind === "list" && !content.isSet ? content.items : [content];
  return { kind: "list", text, items, isSet: true, separators: [] };
}

/** Expands each ± into both cases. The signs vary independently, unless a ∓ ties them together. */
function expandPlusMinus(text: string): string[] {
  if (text.includes("\\mp")) return ["+-", "-+"].map(([pm, mp]) => text.replaceAll("\\pm", pm).replaceAll("\\mp", mp));
  if (text.split("\\pm").length > MAX_PLUS_MINUS + 1) throw new TooLarge();
  return text.includes("\\pm") ? ["+", "-"].flatMap((sign) => expandPlusMinus(text.replace(/\\pm ?/, sign))) : [text];
}
