/** A range of text that must not be split. */
export interface Span {
  start: number;
  end: number;
  kind: "code" | "inline_code" | "math" | "brackets";
}

/** An opener with no closer within this many characters is plain text, so that a typo cannot swallow a trace. */
const MAX_DISPLAY_CHARS = 6000;
const MAX_INLINE_CHARS = 1000;

const BLANK_LINE = /\n[ \t\r]*\n/;
const FENCE = /^[ \t>]*(?:[-*] +)?(`{3,}|~{3,}(?!~))([^`]*)$/;
const CODE_HEAD = /^[ \t]*(?:def|class|for|while|if|elif|else|try|with|function|int|void|public|fn)\b.*[:{]$/;
const PROSE_LINE = /^\s*(?:[A-Z][a-z']*,?(?: \S+){2} \S.*[.?!:]|[\u4e00-\u9fff].*[。？！：])$/;
const MATH_OR_CODE_DELIMITER = /\\(?:begin|end)\{[A-Za-z*]{1,20}\}|\\[\s\S]|\$\$?|`+/g;

interface Line {
  start: number;
  text: string;
}

/** Finds the code and maths spans, in order and without overlap. */
export function literalSpans(text: string): Span[] {
  const spans: Span[] = [];
  let from = 0;
  for (const code of codeSpans(text)) {
    addDelimitedSpans(text, from, code.start, spans);
    spans.push(code);
    from = code.end;
  }
  addDelimitedSpans(text, from, text.length, spans);
  return spans;
}

/** Finds the code, maths and bracket spans, ordered by start. Brackets may enclose the others. */
export function protectedSpans(text: string): Span[] {
  const literals = literalSpans(text);
  const brackets: Span[] = [];
  let open: number[] = [];
  let next = 0;
  for (const { 0: mark, index } of text.matchAll(/[([{（【]|[)\]}）】]|\n[ \t\r]*\n/g)) {
    while (next < literals.length && literals[next].end <= index) next++;
    if (next < literals.length && literals[next].start <= index) continue;
    if (mark[0] === "\n") open = [];
    else if ("([{（【".includes(mark)) open.push(index);
    else {
      // Any closer ends any opener, as in the interval [0, 1).
      const start = open.pop();
      if (start !== undefined && index - start <= MAX_INLINE_CHARS)
        brackets.push({ start, end: index + 1, kind: "brackets" });
    }
  }
  return [...literals, ...brackets].sort((a, b) => a.start - b.start);
}

/** Returns a test for whether an offset is strictly inside a span. It must be called with increasing offsets. */
export function insideSpans(spans: readonly Span[]): (offset: number) => boolean {
  let next = 0;
  let reach = 0;
  return (offset) => {
    for (; next < spans.length && spans[next].start < offset; next++) reach = Math.max(reach, spans[next].end);
    return offset < reach;
  };
}

export function codeSpans(text: string): Span[] {
  if (!/```|~~~|[:{]\s{0,40}[\r\n][ \t]/.test(text)) return [];
  const lines = Array.from(text.matchAll(/[^\r\n]+/g), (match) => ({ start: match.index, text: match[0].trimEnd() }));
  const spans: Span[] = [];
  for (let first = 0; first < lines.length; first++) {
    const last = fenceEnd(lines, first) ?? indentedEnd(lines, first);
    if (last === undefined) continue;
    spans.push({ start: lines[first].start, end: lines[last].start + lines[last].text.length, kind: "code" });
    first = last;
  }
  return spans;
}

/** Finds the line that closes a code fence, if line `first` opens one. */
function fenceEnd(lines: Line[], first: number): number | undefined {
  const opener = FENCE.exec(lines[first].text) ?? /:\s?(```)\w*$/.exec(lines[first].text);
  if (!opener) return undefined;
  const indent = lines[first].text.search(/\S/);
  let paragraphs = 0;
  for (let index = first + 1; index < lines.length; index++) {
    // Once paragraphs of prose have come, a later fence is more likely to open a block than to close this one.
    const { text, start } = lines[index];
    const followsBlank = start - lines[index - 1].start - lines[index - 1].text.length > 1;
    if (followsBlank && text.search(/\S/) <= indent && PROSE_LINE.test(text) && ++paragraphs === 3) return undefined;
    const fence = FENCE.exec(text);
    // A shorter or different fence may be quoted inside this one, within the first 200 lines.
    if (fence && !fence[1].startsWith(opener[1]) && index - first < 200) continue;
    // A fence that names a language opens a new block, which means that this one was never closed.
    if (fence) return fence[2] === "" && fence[1].startsWith(opener[1]) ? index : undefined;
    if (text.endsWith(opener[1])) return index;
    if (/:\s?```\w+$/.test(text)) return undefined;
  }
  return undefined;
}

/** Finds the last line of unfenced code: a header such as `def f(x):` and the lines indented under it. */
function indentedEnd(lines: Line[], first: number): number | undefined {
  if (!CODE_HEAD.test(lines[first].text)) return undefined;
  const indent = lines[first].text.search(/\S/);
  let last = first;
  for (let index = first + 1; index < lines.length; index++) {
    const { text, start } = lines[index];
    if (text === "") continue;
    const continues = text.search(/\S/) > indent || /^\s*(?:\}|(?:else|elif|except|finally)\b.*:$)/.test(text);
    if (!continues || start - lines[first].start > MAX_DISPLAY_CHARS) break;
    last = index;
  }
  return last > first ? last : undefined;
}

/** Appends the maths and inline code between `from` and `to` to `spans`. */
function addDelimitedSpans(text: string, from: number, to: number, spans: Span[]): void {
  const matches = text.slice(from, to).matchAll(MATH_OR_CODE_DELIMITER);
  const marks = Array.from(matches, (match) => ({ mark: match[0], at: from + match.index }));
  for (let index = 0; index < marks.length; index++) {
    const { mark, at } = marks[index];
    const closer = closerFor(mark);
    if (!closer) continue;
    const isInline = mark === "$" || mark === "\\(" || mark[0] === "`";
    const limit = at + (isInline ? MAX_INLINE_CHARS : MAX_DISPLAY_CHARS);
    for (let other = index + 1; other < marks.length && marks[other].at <= limit; other++) {
      if (marks[other].mark === closer) {
        const end = marks[other].at + closer.length;
        if (!isRealMathOrCode(mark, isInline, text.slice(at + mark.length, marks[other].at), text[end] ?? "")) break;
        spans.push({ start: at, end, kind: mark[0] === "`" ? "inline_code" : "math" });
        index = other;
        break;
      }
      if (marks[other].mark === mark) break;
    }
  }
}

function closerFor(mark: string): string | undefined {
  if (mark === "\\[") return "\\]";
  if (mark === "\\(") return "\\)";
  if (mark.startsWith("\\begin")) return mark.replace("begin", "end");
  return mark[0] === "\\" ? undefined : mark;
}

function isRealMathOrCode(mark: string, isInline: boolean, body: string, after: string): boolean {
  const readsAsProse = (): boolean => /(?:\s[a-z]{2,20}){4}/.test(body.replace(/\\text\w{0,4}\{[^{}]*\}/g, ""));
  if (BLANK_LINE.test(body) && (isInline || readsAsProse())) return false;
  if (mark !== "$") return true;
  // Prices, as in "$5 and $6", have a space before the second sign or a digit after it.
  return /^\s/.test(body) === /\s$/.test(body) && !/\d/.test(after) && !readsAsProse();
}
