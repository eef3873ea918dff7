import { literalSpans } from "../../../memento/text/spans.js";

export type Piece =
  | { kind: "text" | "inline_code"; text: string }
  | { kind: "code"; text: string; language: string }
  | { kind: "math"; text: string; source: string; isDisplay: boolean };

const FENCED_CODE = /^\s*(?:[-*>] *)*(`{3,}|~{3,}) *(\S*).*\n([\s\S]*?)(?:\n[ \t>]*\1[`~]*\s*)?$/;
const DELIMITED_MATHS = /^(\$\$?|\\[[(])([\s\S]*?)(?:\$\$?|\\[\])])$/;

/** Splits text into prose, code and maths. A maths piece has its TeX in `text`, and with its delimiters in `source`. */
export function splitPieces(text: string): Piece[] {
  const pieces: Piece[] = [];
  let from = 0;
  for (const { start, end, kind } of literalSpans(text)) {
    pieces.push({ kind: "text", text: text.slice(from, start) });
    from = end;
    const source = text.slice(start, end);
    if (kind === "code") {
      const [, , language = "", code = source] = FENCED_CODE.exec(source) ?? [];
      pieces.push({ kind, text: code, language: language.toLowerCase() });
    } else if (kind === "math") {
      const [, opener = "$$", inner = source] = DELIMITED_MATHS.exec(source) ?? [];
      pieces.push({ kind, text: inner, source, isDisplay: opener === "$$" || opener === "\\[" });
    } else pieces.push({ kind: "inline_code", text: source.replace(/^`+|`+$/g, "") });
  }
  pieces.push({ kind: "text", text: text.slice(from) });
  // Code blocks and display maths get their own lines, so the whitespace around them is trimmed.
  const isDisplay = (piece: Piece | undefined): boolean =>
    piece?.kind === "code" || (piece?.kind === "math" && piece.isDisplay);
  return pieces.map((piece, at) => {
    if (piece.kind !== "text") return piece;
    const opened = isDisplay(pieces[at - 1]) ? piece.text.trimStart() : piece.text;
    return { kind: "text", text: isDisplay(pieces[at + 1]) ? opened.trimEnd() : opened };
  });
}

/** A regex for any of `facts` (numbers, words, formulas). It allows extra spaces and braces, but no partial match. */
export function factPattern(facts: readonly string[]): RegExp | undefined {
  const patterns = facts.map((fact) => {
    const chars = [...fact].map((char) => char.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&"));
    if (/^[\d.,]+$/.test(fact)) return `(?<!\\d\\.?)${chars.join("")}(?!\\.?\\d)`;
    return /^\w+$/.test(fact) ? `\\b${fact}\\b` : chars.join("[\\s{}]{0,4}");
  });
  return patterns.length > 0 ? new RegExp(`(${patterns.sort((a, b) => b.length - a.length).join("|")})`) : undefined;
}
