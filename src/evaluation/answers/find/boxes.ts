import { braceEnd } from "../notation/brackets.js";

/** A range of a text, and what it holds without its delimiters. */
export interface Span {
  start: number;
  end: number;
  content: string;
}

const TOKEN = /\\(?:boxed|fbox|framebox)(?:\s{0,9}\{| ([^\s${}]{1,99}))|\\[\\{}]|[{}]/g;
const DELIMITERS = /\$|\\[()[\],;! ]|\\(?:q?quad|text\w*|mbox)|[{}*]/g;
/** The name of the value in the next box, such as "y = ". */
const LABEL = /(?:[\w\\(),]{1,20} ?= ?)$/;
/** Text that may separate the parts of one answer, such as "and". A correction or a further step does not match. */
const SEPARATOR =
  /^[^\S\n]*$|^\s*(?:[a-z°%]{1,12} ?)?(?:[,;，、；]\s*|[,;，]?\s*(?:(?:and|or)\b(?![^.]*\b(?:so|thus|hence|then|therefore|final\w*|answer)\b)[^.]{0,40}|[和或与]者?\s*))$/;
const MAX_SEPARATOR_CHARS = 100;
const MAX_PARTS = 50;

/** Finds the last `\boxed{}`, merged with any just before it that are parts of the same answer. */
export function lastBoxes(text: string): Span | undefined {
  const boxes = findBoxes(text).slice(-MAX_PARTS);
  const last = boxes.pop();
  if (!last) return undefined;
  const parts = [last.content];
  let { start } = last;
  for (const box of boxes.reverse()) {
    if (start - box.end > MAX_SEPARATOR_CHARS) break;
    if (!SEPARATOR.test(text.slice(box.end, start).replace(DELIMITERS, " ").replace(/ +/g, " ").replace(LABEL, "")))
      break;
    if (!parts.includes(box.content)) parts.unshift(box.content);
    start = box.start;
  }
  return { start, end: last.end, content: parts.join(", ") };
}

/** Whether a box opens after the offset `from` and is never closed. */
export function hasOpenBox(text: string, from: number): boolean {
  const rest = text.slice(from);
  const start = [...rest.matchAll(/\\(?:boxed|fbox|framebox)\s{0,9}(?:\{|$)/g)].at(-1)?.index;
  return start !== undefined && braceEnd(rest.slice(start)) < 0;
}

/** Finds the outermost boxes that are closed and not empty. */
function findBoxes(text: string): Span[] {
  const boxes: Span[] = [];
  const open: { start: number; inside: number; depth: number }[] = [];
  let depth = 0;
  for (const { 0: token, 1: unbraced, index } of text.matchAll(TOKEN)) {
    const end = index + token.length;
    if (unbraced) boxes.push({ start: index, end, content: unbraced });
    else if (token === "{") depth++;
    else if (token.length > 2) open.push({ start: index, inside: end, depth: depth++ });
    else if (token === "}" && --depth === open.at(-1)?.depth) {
      const [{ start, inside }] = open.splice(-1);
      while (boxes.length > 0 && boxes[boxes.length - 1].start > start) boxes.pop();
      const content = text.slice(inside, index).trim();
      if (content !== "") boxes.push({ start, end, content });
    }
  }
  return boxes;
}
