import { TooLarge } from "../limits.js";
import { groupEnd, splitOutside } from "./brackets.js";
import { parseMatrix } from "./matrices.js";

/** The outer shape of an answer. Expressions stay as text. */
export type Node = { text: string } & (
  | { kind: "atom" }
  /** Solutions in any order. `isSet` where they stand in braces. */
  | { kind: "list"; items: Node[]; isSet: boolean; joints: string[] }
  /** A point, a vector or an interval: the other answer decides which. */
  | { kind: "tuple"; items: Node[]; brackets: string }
  | { kind: "matrix"; items: Node[]; columns: number }
  | { kind: "relation"; items: Node[]; signs: string[] }
  | { kind: "sets"; items: Node[]; signs: string[] }
);

const JOINT = /,? ?\b(?:and|or)\b|[,⏎]/g;
const MOST_SIGNS = 4;

export function parseStructure(text: string): Node {
  const matrix = parseMatrix(text);
  if (matrix) return { kind: "matrix", text, items: matrix.flat().map(parseStructure), columns: matrix[0].length };
  // An environment holds separators of its own, and is split only at what stands before it.
  const flat = text.includes("\\begin") ? text.replace(/\\begin.*?\\end\{\w+\}/g, "{$&}") : text.replace(/&/g, "");
  const split = (pattern: RegExp): { parts: string[]; separators: string[] } => {
    const { parts, separators } = splitOutside(flat, pattern);
    return { parts: parts.map((part) => part.replace(/\{(\\begin.*?\\end\{\w+\})\}/g, "$1")), separators };
  };

  for (const pattern of [/;/g, JOINT]) {
    const { parts, separators } = split(pattern);
    if (parts.length === 1) continue;
    // Between semicolons, "x = 1, y = 2" is one solution.
    const items = parts
      .filter(Boolean)
      .map(parseStructure)
      .flatMap((item) =>
        item.kind === "list" && !item.isSet && (pattern === JOINT || !item.text.includes("=")) ? item.items : [item],
      );
    return items.length === 1 ? items[0] : { kind: "list", text, items, isSet: false, joints: separators };
  }
  if (/\\pm|\\mp/.test(text) && !/^\\?\{.*\}$|[∈≠∖]/.test(text)) {
    return { kind: "list", text, items: withEachSign(text).map(parseStructure), isSet: false, joints: ["or"] };
  }
  for (const [kind, pattern] of [
    ["relation", /[=≈≠<>≤≥∈]/g],
    ["sets", /[∪∩∖]|(?<=ℝ ?)-|-(?= ?\\\{)/g],
  ] as const) {
    const { parts, separators: signs } = split(pattern);
    if (parts.length > 1 && !parts.includes("")) return { kind, text, items: parts.map(parseStructure), signs };
  }
  return bracketed(text) ?? { kind: "atom", text };
}

function bracketed(text: string): Node | undefined {
  if (text === "∅") return { kind: "list", text, items: [], isSet: true, joints: [] };
  const match = /^(\\?\{|[([<])(.*?)(\\?\}|[)\]>])$/.exec(text);
  if (!match || (match[1] !== "<" && groupEnd(text, 0) !== text.length - 1)) return undefined;
  const [, open, inside, close] = match.map((part) => part.trim());
  if (open.endsWith("{")) return setOf(text, inside);
  const { parts } = splitOutside(inside, splitOutside(inside, /;/g).parts.length > 1 ? /;/g : /,/g);
  if (parts.length === 1) return undefined;
  const items = parts.map(parseStructure);
  return { kind: "tuple", text, items, brackets: open === "<" ? "()" : open + close };
}

function setOf(text: string, inside: string): Node {
  const condition = /^[a-z](?: ?∈ ?ℝ)? ?[|:](.*[=≠<>≤≥∈].*)$/.exec(inside)?.[1];
  if (condition) return parseStructure(condition.trim());
  const content = parseStructure(inside);
  const items = inside === "" ? [] : content.kind === "list" && !content.isSet ? content.items : [content];
  return { kind: "list", text, items, isSet: true, joints: [] };
}

/** Signs are independent, unless a ∓ ties them together. */
function withEachSign(text: string): string[] {
  if (text.includes("\\mp")) return ["+-", "-+"].map(([pm, mp]) => text.replaceAll("\\pm", pm).replaceAll("\\mp", mp));
  if (text.split("\\pm").length > MOST_SIGNS + 1) throw new TooLarge();
  return text.includes("\\pm") ? ["+", "-"].flatMap((sign) => withEachSign(text.replace(/\\pm ?/, sign))) : [text];
}
