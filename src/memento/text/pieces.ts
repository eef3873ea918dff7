import { insideSpans, protectedSpans } from "./spans.js";

/** A line with no full stop may be wrapped prose. Past this length it is taken for a list, and cut. */
const MAX_WRAPPED_CHARS = 1500;

const POSSIBLE_BREAK =
  /(?:(?:[。！？]+|．(?<![\d０-９]．))[”’」』）】》"')*]*\s*)|(?:[.!?…]["'”’)\]*_]{0,4}\s+)|[\r\n]\s*/g;
const ABBREVIATION =
  /(?:^|[^\w.])(?:e\.g|i\.e|w\.r\.t|s\.t|w\.l\.o\.g|vs|cf|viz|al|approx|resp|incl|[Ee]qs?|[Ee]qn|[Ff]igs?|Thm|Def|Sec|Ch|Ref|Dr|Mrs?|Ms|Prof|St|Mt|Jr|Sr|E\.g|I\.e|U\.S|U\.K|Ph\.D)$/;
/** These abbreviations may end a sentence, but not when lower case follows. */
const SHORT_FORM = /\b(?:etc|ie|eg|esp|min|max|avg|sec|hrs?|sq|ft|in|lbs?|oz|cm|km|kg|mol|deg|[Ii]nc|[Ll]td|[Cc]o)$/;
const NUMBERED_LABEL = /(?:^|[\r\n])[ \t>*#-]*(?:\d{1,3}|[a-z]|[ivx]{1,4})$/;
const LIST_ITEM = /^(?:[-*•+][ \t]|\d{1,3}[.)、][ \t*]|#{1,6} |\*\*|```|(?:Step|Case) \d)/;
const COMMON_OPENER =
  /^(?:So|The|Then|This|That|But|And|If|We|It|In|Let|Now|Wait|For|Thus|Therefore|Hence|There|Since|Which|What|However|Also|Hmm|Maybe|Is|Yes|No|I|A)\b/;

/**
 * The first step of `splitSentences`: cuts at every sentence end, paragraph and list item outside code, maths and
 * brackets. The pieces join back to the text: each keeps the white space after it, but for the next line's indent.
 */
export function splitPieces(text: string): string[] {
  const isProtected = insideSpans(protectedSpans(text));
  const pieces: string[] = [];
  let start = 0;
  const firstWord = text.search(/\S/);
  for (const { 0: separator, index } of text.matchAll(POSSIBLE_BREAK)) {
    const next = index + separator.length;
    if (next === text.length || next <= firstWord) continue;
    const lineEnd = Math.max(separator.lastIndexOf("\n"), separator.lastIndexOf("\r"));
    const cut = lineEnd === -1 ? next : index + lineEnd + 1;
    if (isProtected(cut)) continue;

    const after = text.slice(next, next + 24);
    const before = text.slice(Math.max(0, index - 24), index);
    const breaks = separator.match(/\r\n?|\n/g)?.length ?? 0;
    const endsLine = breaks > 1 || (breaks === 1 && (LIST_ITEM.test(after) || cut - start > MAX_WRAPPED_CHARS));
    if (!endsLine && !endsSentence(separator, before, after, breaks > 0)) continue;
    pieces.push(text.slice(start, cut));
    start = cut;
  }
  if (start < text.length) pieces.push(text.slice(start));
  return pieces;
}

function endsSentence(separator: string, before: string, after: string, atLineEnd: boolean): boolean {
  const mark = separator[0];
  if (mark === "\n" || mark === "\r") return /(?:```|\\\]|\$\$|[✓✗])\s*$/.test(before);
  if ("。！？．".includes(mark)) return true;
  if (mark === "." && ABBREVIATION.test(before)) return false;
  if (atLineEnd) return true;
  if (/^[=+*/<>^,;:×·≈≤≥≠)]/.test(after) && !after.startsWith("**")) return false;
  // This `!` is a factorial, unless a new sentence clearly follows.
  if (mark === "!" && /(?:[\d)}!]|\b[A-Za-z])$/.test(before)) return /^[A-Z][a-z]/.test(after);
  if (mark === "?" || mark === "!") return !/^[a-z]/.test(after) || /^[?!]\s/.test(separator);
  if (mark === "…" || before.endsWith(".")) return /^[A-Z]/.test(after);
  if (NUMBERED_LABEL.test(before)) return false;
  if (/\b(?:No|no|pp?|[Vv]ol)$/.test(before) && /^\d/.test(after)) return false;
  if (/^[a-z]/.test(after)) return /(?:[a-z]{2}|[\d)\]$`])$/.test(before) && !SHORT_FORM.test(before);
  const isInitial = /(?:^|\s)[A-Z]$/.test(before) && /^[A-Z]/.test(after) && !COMMON_OPENER.test(after);
  return !(isInitial && (/^[A-Z]\./.test(after) || /\b[A-Z](?:[a-z]+|\.) [A-Z]$/.test(before)));
}

/** Classifies the white space at the end of a piece. */
export function gapAfter(piece: string): "paragraph" | "line" | "space" {
  const breaks = piece.slice(piece.trimEnd().length).match(/\r\n?|\n/g)?.length ?? 0;
  if (breaks === 0) return "space";
  return breaks === 1 ? "line" : "paragraph";
}

/** Whether a piece is an equation or a row of figures, with almost no words. */
export function isMath(piece: string): boolean {
  const start = piece.slice(0, 400).trim();
  if (/^(?:\\\[|\$\$|\\begin)/.test(start)) return true;
  if (!/[=≈<>≤≥⇒→]/.test(start)) return false;
  return !/(?<![\\A-Za-z])(?!sin|cos|tan|log|sqrt|mod|gcd|max|min)[A-Za-z]{3,}|[\u4e00-\u9fff]{2}/.test(start);
}
