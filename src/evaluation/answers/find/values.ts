import { findUnit } from "../units.js";
import type { Span } from "./boxes.js";

/** LaTeX between $$, \( \), \[ \] or $. Each form stops at the next opener, so that unclosed ones cause no rescanning. */
const MATHS = new RegExp(
  [
    String.raw`\$\$([^$]{1,4000})\$\$`,
    String.raw`\\\(((?:(?!\\[()])[^]){1,4000})\\\)`,
    String.raw`(?<!\\)\\\[((?:(?!(?<!\\)\\[[\]])[^]){1,4000})\\\]`,
    String.raw`(?<!\\)\$((?:\\.|[^\\$\n]){1,4000})\$(?!\d)`,
  ].join("|"),
  "g",
);
const BOLD = /(?<![\w)*])\*\*([^*\n]{1,200})\*\*(?![\w:：])/g;
const numberPattern = (thousands: string): string =>
  String.raw`(?:(?:sqrt|√|\\[a-z]{2,9})[({]?)?[$€£¥]?(?:\d{1,3}(?:(?:${thousands})\d{3}){1,30}(?!\d)(?:\.\d{1,99})?|\d{1,2},\d\d?(?= ?[$€])|\d{1,999}(?:\.\d{1,99})?(?:e[-+]?\d{1,4})?|\.\d{1,99}|π|pi\b)`;
/** Matches numbers joined by operators, such as 3/4, 2^10 or 1 1/2. */
const termPattern = (part: string): string =>
  String.raw`${part}(?:(?:\}\{|(?=[√π])| ?(?:[/^×*+]|\*\*) ?[({]?-?|:| (?=\d{1,3}/\d))${part}|(?<=[({]-?[\d.]{1,20})[)}]){0,20}[!²³½¼¾]?`;
const LATEX_COMMA = String.raw` ?\{, ?\}|,\\!`;
const TERM = termPattern(numberPattern(`,|${LATEX_COMMA}`));
/**
 * A list item. Here a plain comma only separates items. If it could also group thousands, "[100,200,300,…" would take
 * exponential time.
 */
const ITEM = termPattern(numberPattern(LATEX_COMMA));
const NUMBER = new RegExp(
  String.raw`[([]-?${ITEM}(?:, ?-?${ITEM}){1,99}[)\]]|(?:(?<![\w)])[-−±])?(?<![A-Za-z\d_^]|\d\.)${TERM}(?![A-Z]\b|\d)`,
  "g",
);
const SEPARATOR =
  /^ ?(?:[a-z°%]{1,12} ?)??(?:[,;，、；]|[,，(]? ?(?:(?:and|or)(?: (?:maybe|perhaps|possibly|else))?|maybe|perhaps|possibly|[和或与]者?)) ?(?:[a-z] ?= ?)?$/;
const COMMANDS =
  /\\(?:text\w*|math\w+|mbox|operatorname|begin|end)\s?\{[^{}]{0,200}\}|\\[a-zA-Z]+|\b(?:sqrt|cbrt|(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|log|exp|abs|inf|and|or)\b/g;

/** Lists the words of a text, without LaTeX commands and the names of functions. */
export function proseWords(text: string): string[] {
  const prose = text.replace(COMMANDS, " ");
  return prose.match(/[A-Za-z']{3,}|\b(?:is|to|of|it|we|so|be|as|at|by)\b|\p{Script=Han}{1,2}/giu) ?? [];
}

export function mathsSpans(text: string): Span[] {
  const spans: Span[] = [];
  const pattern = new RegExp(MATHS);
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const content = (match[1] ?? match[2] ?? match[3] ?? match[4]).trim();
    // "$5 for lunch and the rest in $" is money and prose, and its second sign may open real maths.
    const isMoney = match[4] !== undefined && /^[\d.,]{1,20}[ *]/.test(content) && proseWords(content).length > 1;
    if (isMoney) pattern.lastIndex--;
    else if (content !== "") spans.push({ start: match.index, end: pattern.lastIndex, content });
  }
  return spans;
}

export function boldSpans(text: string): Span[] {
  return matchSpans(text, BOLD).filter(({ content }) => !/[:：]$|^step\b|answer|solution/i.test(content));
}

export function numberSpans(text: string): Span[] {
  return matchSpans(text, NUMBER);
}

function matchSpans(text: string, pattern: RegExp): Span[] {
  return Array.from(text.matchAll(pattern), ({ 0: whole, 1: inside, index }) => ({
    start: index,
    end: index + whole.length,
    content: inside ?? whole,
  }));
}

/** Merges neighbouring spans such as "3, 4 or 5", so that a list or a hedge is not mistaken for one of its items. */
export function mergeAdjacent(text: string, spans: Span[]): Span[] {
  const runs: Span[] = [];
  for (const span of spans) {
    const run = runs.at(-1);
    const gap = run && span.start - run.end < 40 ? text.slice(run.end, span.start) : "";
    if (run && SEPARATOR.test(gap)) {
      run.content += `${/\bor\b|或/.test(gap) ? " or" : ","} ${span.content}`;
      run.end = span.end;
    } else runs.push({ ...span });
  }
  return runs;
}

const EXPRESSION_END =
  /(?<![\\a-zA-Z])(?!sqrt|sin\(|cos\(|tan\(|ln\b|log|pi\b)[A-Za-z]{2,}|[,;:.?!](?:\s|$)|[\n$*]{2}|[\n$]|[^\p{ASCII}√π²³−×]/gu;

/** Extends a number's span over undelimited maths around it, as in "it comes to x^2 + 1". */
export function extendToExpression(text: string, span: Span): Span {
  const preceding = text.slice(Math.max(0, span.start - 200), span.start);
  const before = preceding.split(EXPRESSION_END).at(-1) ?? "";
  const [after] = text.slice(span.end, span.end + 200).split(EXPRESSION_END);
  const whole = before + text.slice(span.start, span.end) + after;
  const hasFactor = /^[a-z]\b/.test(after) && !findUnit(after[0]);
  if (hasFactor && !/[-+/^\\]/.test(before))
    return { ...span, end: span.end + after.length, content: (span.content + after).trim() };
  if (!/[\\^]|[a-z] ?[-+/<>]|[-+/] ?[a-z]\b/.test(before + after) || /=|\\[%$]/.test(whole)) return span;
  return { start: span.start - before.length, end: span.end + after.length, content: whole.trim() };
}
