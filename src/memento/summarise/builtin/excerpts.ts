import type { Statement } from "./statements.js";

/** A quotation for a summary: characters `from` to `to` of the statement (a sentence or code line) at index `statement`. */
export interface Excerpt {
  statement: number;
  from: number;
  to: number;
  text: string;
}

/** How much of a statement to quote, from most readable to shortest. */
export const GRANULARITIES = ["sentence", "clause", "phrase"] as const;
export type Granularity = (typeof GRANULARITIES)[number];

/** A phrase is a word worth quoting, with this many words before and after it. */
const [WORDS_BEFORE, WORDS_AFTER] = [4, 2];

/** Lists the ways to quote a statement at one granularity. `wanted` tells whether a piece of text is worth quoting. */
export function listExcerpts(
  source: Statement,
  statement: number,
  granularity: Granularity,
  wanted: (text: string) => boolean,
): Excerpt[] {
  const { text } = source;
  let ranges: [number, number][] = [[0, text.length]];
  if (granularity === "clause")
    ranges = splitRanges(text, /[,;:] |[，；：]| (?=(?:which|because|since|but|so|and then) )/g);
  else if (granularity === "phrase") {
    const words = splitRanges(text, / |[，；：]/g);
    const around = (index: number): [number, number] => [
      words[Math.max(0, index - WORDS_BEFORE)][0],
      words[Math.min(words.length - 1, index + WORDS_AFTER)][1],
    ];
    ranges = words.flatMap(([from, to], index) => (wanted(text.slice(from, to)) ? [around(index)] : []));
  }
  return ranges.flatMap(([from, to]) => {
    const whole = quote(source, from, to, text.slice(from, to));
    const short = quote(source, from, to, dropMiddleSteps(text.slice(from, to), wanted));
    return [...new Set([short, whole])].map((quoted) => ({ statement, from, to, text: quoted }));
  });
}

/** Splits at a separator, except inside brackets within the first 40 characters of a part. */
function splitRanges(text: string, separator: RegExp): [number, number][] {
  const ranges: [number, number][] = [];
  let from = 0;
  for (const { 0: found, index } of text.matchAll(separator)) {
    const part = text.slice(from, index);
    if (part.length < 40 && (part.match(/[([{]/g)?.length ?? 0) > (part.match(/[)\]}]/g)?.length ?? 0)) continue;
    if (index > from) ranges.push([from, index]);
    from = index + found.length;
  }
  if (from < text.length) ranges.push([from, text.length]);
  return ranges;
}

/** Shortens `a=b=c=d` to `a=d`, keeping any middle step that is worth quoting. */
function dropMiddleSteps(text: string, wanted: (text: string) => boolean): string {
  return text.replace(/=(?<![=!<>]=)([^ =,;≈]+)(?==[^=>])/g, (step, middle: string) => {
    const isBalanced = middle.split(/[([{]/).length === middle.split(/[)\]}]/).length;
    return isBalanced && !wanted(middle) ? "" : step;
  });
}

/** Punctuates an excerpt. An ellipsis marks omitted words, since they may have been a condition. */
function quote({ text, isCode }: Statement, from: number, to: number, body: string): string {
  const isCutShort = /[\p{L}\p{N}]/u.test(text.slice(to, to + 12));
  const core = isCode ? `\`${body.replaceAll("`", "")}\`` : body.replace(/[,;:，；：]$/, "");
  const ending = isCutShort && !/^[,;，；]/.test(text[to]) ? "…" : /[.?!。？！]["”)]?$/.test(core) ? "" : ".";
  return `${from > 0 ? "…" : ""}${core}${ending === "." && /[\u4e00-\u9fff]$/.test(core) ? "。" : ending}`;
}
