import JSON5 from "json5";
import { messageOf, RecapkitError } from "../support/errors.js";
import { excerpt } from "../support/text.js";
import { MAX_ROW_CHARS, type ParsedRecord } from "./rows.js";
import { MAX_DEPTH, sanitizeJson } from "./sanitize-json.js";

/** Keys under which tools wrap a list of rows in one object. */
export const WRAPPER_KEYS: string[] = ["data", "rows", "items", "records", "results", "examples", "train", "details"];

/** Skips to the next bracket outside a string, or to the line's end. Group 1 matches if a string is open there. */
const TO_BRACKET = /[^"{}[\]\n]*(?:"[^"\\\n]*(?:\\[^\n][^"\\\n]*)*(?:"[^"{}[\]\n]*|(\\?)(?=\n|$)))*/y;
const TO_VALUE = /(?:[^\S\n]|,)*/y;
const TO_LINE_END = /[^\n]*/y;
/** The depth of an object in which a string broke off. Its brackets can no longer be counted, so it never closes. */
const UNKNOWN_DEPTH = Number.POSITIVE_INFINITY;

/**
 * Streams the objects of a JSONL file, a JSON array or concatenated JSON. Streaming JSON parsers stop at the first
 * error, so this only finds where each object ends and gives it to `JSON.parse`. A broken object then costs one row.
 */
export async function* jsonRecords(
  chunks: AsyncIterable<string>,
  maxChars: number = MAX_ROW_CHARS,
): AsyncGenerator<ParsedRecord> {
  const splitter = new RecordSplitter();
  let previous = "";
  for await (const chunk of chunks) {
    const text = previous.endsWith("\r") && chunk.startsWith("\n") ? chunk.slice(1) : chunk;
    previous = chunk || previous;
    splitter.read(text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text);
    yield* splitter.finished.splice(0);
    if (splitter.open && splitter.open.text.length > maxChars) {
      const message = `line ${splitter.open.line} starts a record of over ${maxChars / 2 ** 20} MB. Save one row a line.`;
      throw new RecapkitError("too_large", message);
    }
  }
  yield* splitter.endFile();
}

class RecordSplitter {
  readonly finished: ParsedRecord[] = [];
  /** The record being read, and where it began. `depth` counts its open brackets, and is 0 for a line of other text. */
  open?: { text: string; line: number; column: number; depth: number; isMultiline: boolean };
  private line = 1;
  /** The offset of the line's start from the start of the next chunk. */
  private lineStart = 0;
  private openArrays = 0;
  private objects = 0;
  /** If the text so far ends inside a string: a quote and any unfinished escape, to put before the next chunk. */
  private openString = "";

  /** Reads the next chunk, whose lines end in LF. */
  read(chunk: string): void {
    const text = this.openString + chunk;
    let start = this.openString.length;
    let at = 0;
    const recordText = (): string => this.open?.text + text.slice(start, at);
    this.lineStart += start;
    for (; ; at++) {
      const pattern = this.open ? (this.open.depth > 0 ? TO_BRACKET : TO_LINE_END) : TO_VALUE;
      pattern.lastIndex = at;
      const match = pattern.exec(text) as RegExpExecArray;
      at = pattern.lastIndex;
      this.openString = match[1] === undefined ? "" : `"${match[1]}`;
      if (this.open && this.line > this.open.line) this.open.isMultiline ||= match[0].includes('"');
      if (at === text.length) break;
      const char = text[at];
      if (char === "{" && this.startsNextRow(at - this.lineStart, recordText)) this.fail("the object is not closed");
      if (char === "\n") {
        this.endLine(recordText);
        this.lineStart = at + 1;
      } else if (this.open) {
        this.open.isMultiline = this.line > this.open.line;
        this.open.depth += char === "{" || char === "[" ? 1 : -1;
        if (this.open.depth === 0) this.parse(this.open.text + text.slice(start, at + 1), this.open.line);
      } else if (char === "[" || char === "]") this.openArrays += char === "[" ? 1 : -1;
      else {
        const depth = char === "{" ? 1 : 0;
        this.open = { text: "", line: this.line, column: at - this.lineStart, depth, isMultiline: false };
        this.objects += depth;
        start = at;
      }
    }
    if (this.open) this.open.text = recordText();
    this.lineStart -= text.length;
  }

  endFile(): ParsedRecord[] {
    this.read("\n");
    if (this.open) this.fail("the file ends inside it");
    else if (this.openArrays > 0)
      this.fail("the file ends before its closing ], so rows may be missing", this.line - 1);
    return this.finished;
  }

  private endLine(recordText: () => string): void {
    const { open, openString } = this;
    // Comments, and the fence around text copied from a chat, are not rows.
    if (open?.depth === 0 && /^[/#`]/.test(recordText())) this.open = undefined;
    else if (open?.depth === 0) this.fail(`it reads "${excerpt(recordText())}"`);
    else if (open && openString && (open.isMultiline || this.openArrays !== 0)) open.depth = UNKNOWN_DEPTH;
    else if (openString) this.fail("the line ends inside a string");
    this.line++;
  }

  /** Whether a `{` in this column begins a new row, which means that the open record was cut off. */
  private startsNextRow(column: number, recordText: () => string): boolean {
    const { open } = this;
    if (open?.depth === UNKNOWN_DEPTH) return column <= open.column;
    if (!open || open.isMultiline || open.line === this.line) return false;
    const ending = recordText().trimEnd().slice(-20);
    if (column > 0) return open.depth === 1 && !ending.endsWith(":");
    // In column 0 it starts a new row, unless the file has just opened with a wrapper such as `{"data": [`.
    return !(this.objects === 1 && WRAPPER_KEYS.includes(/"(\w+)" ?: ?\[$/.exec(ending)?.[1] ?? ""));
  }

  private parse(text: string, line: number): void {
    try {
      const row = parseLeniently(text);
      if (!sanitizeJson(row)) throw new Error(`it is nested more than ${MAX_DEPTH} levels deep`);
      this.finished.push({ line, row });
      this.open = undefined;
    } catch (error) {
      this.fail(excerpt(messageOf(error), 100));
    }
  }

  private fail(reason: string, line = this.open?.line): void {
    const skipped = "the line ends inside a string, so nothing is read up to the next line that opens a row";
    const message = `Not a JSON object: ${this.open?.depth === UNKNOWN_DEPTH ? skipped : reason}. Repair or remove it.`;
    this.finished.push({ line, fault: { cause: "bad_json", message } });
    this.open = undefined;
  }
}

/** Python writes NaN, and people leave trailing commas. JSON5 reads both, but slowly. */
function parseLeniently(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text);
  } catch (error) {
    // JSON5 would drop the backslash of unescaped LaTeX such as \sqrt, silently changing the text.
    if (/\\[^"/bfnrtu']/.test(text.replaceAll("\\\\", ""))) throw error;
    return JSON5.parse(text);
  }
}
