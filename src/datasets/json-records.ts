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
const NOT_CLOSED = "the object is not closed";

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
    if (splitter.open?.nextRow && splitter.open.text.length > maxChars) splitter.abandon();
    yield* splitter.finished.splice(0);
    if (splitter.open && splitter.open.text.length > maxChars) {
      const message = `line ${splitter.open.line} starts a record of over ${maxChars / 2 ** 20} MB. Save one row a line.`;
      throw new RecapkitError("too_large", message);
    }
  }
  yield* splitter.endFile();
}

/** A `{` in the file, and all the text that has arrived from there on. */
interface Checkpoint {
  line: number;
  column: number;
  text: string;
}

/** The record being read, and where it began. */
interface OpenRecord {
  text: string;
  line: number;
  column: number;
  /** Counts its open brackets, and is 0 for a line of other text. */
  depth: number;
  isMultiline: boolean;
  isIndented?: boolean;
  /**
   * The first `{` that is no further right than the record's own, though the record is indented. Valid JSON may have one,
   * so it is taken for the next row only if the record turns out to be broken.
   */
  nextRow?: Checkpoint;
}

class RecordSplitter {
  readonly finished: ParsedRecord[] = [];
  open?: OpenRecord;
  private rewindTo?: Checkpoint;
  /** After one rewind, indentation alone ends a record, so that no text is read more than twice. */
  private trustsIndentation = false;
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
    if (this.open?.nextRow) this.open.nextRow.text += chunk;
    for (; ; at++) {
      const pattern = this.open ? (this.open.depth > 0 ? TO_BRACKET : TO_LINE_END) : TO_VALUE;
      pattern.lastIndex = at;
      const match = pattern.exec(text) as RegExpExecArray;
      at = pattern.lastIndex;
      this.openString = match[1] === undefined ? "" : `"${match[1]}`;
      if (this.open && this.line > this.open.line) this.open.isMultiline ||= match[0].includes('"');
      if (at === text.length) break;
      const char = text[at];
      const column = at - this.lineStart;
      if (char === "{" && this.startsNextRow(column, recordText)) this.fail(NOT_CLOSED);
      else if (char === "{" && this.open && this.isOutdented(column, recordText))
        this.open.nextRow ??= { line: this.line, column, text: text.slice(at) };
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
        this.open = { text: "", line: this.line, column, depth, isMultiline: false };
        this.objects += depth;
        start = at;
      }
      if (this.rewindTo) {
        this.rewind(this.rewindTo);
        return;
      }
    }
    if (this.open) this.open.text = recordText();
    this.lineStart -= text.length;
  }

  endFile(): ParsedRecord[] {
    this.read("\n");
    if (this.open?.nextRow) this.abandon();
    if (this.open) this.fail("the file ends inside it");
    else if (this.openArrays > 0)
      this.fail("the file ends before its closing ], so rows may be missing", this.line - 1);
    return this.finished;
  }

  /** Fails the open record, and reads the rows that it had taken in. */
  abandon(): void {
    this.fail(NOT_CLOSED);
    if (this.rewindTo) this.rewind(this.rewindTo);
  }

  private rewind({ line, column, text }: Checkpoint): void {
    this.line = line;
    this.lineStart = -column;
    this.openString = "";
    this.open = undefined;
    this.rewindTo = undefined;
    this.trustsIndentation = true;
    this.read(text);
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
    if (this.trustsIndentation && this.isOutdented(column, recordText)) return true;
    if (!open || open.isMultiline || open.line === this.line) return false;
    const ending = recordText().trimEnd().slice(-20);
    if (column > 0) return open.depth === 1 && !ending.endsWith(":");
    // In column 0 it starts a new row, unless the file has just opened with a wrapper such as `{"data": [`.
    return !(this.objects === 1 && WRAPPER_KEYS.includes(/"(\w+)" ?: ?\[$/.exec(ending)?.[1] ?? ""));
  }

  /** Whether the open record is indented, and this column is left of its contents. */
  private isOutdented(column: number, recordText: () => string): boolean {
    const { open } = this;
    if (!open?.isMultiline || column > open.column) return false;
    open.isIndented ??= (/\n([ \t]*)\S/.exec(recordText())?.[1].length ?? 0) > open.column;
    return open.isIndented;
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
    this.rewindTo = this.open?.nextRow;
    const cause = this.rewindTo ? NOT_CLOSED : this.open?.depth === UNKNOWN_DEPTH ? skipped : reason;
    const message = `Not a JSON object: ${cause}. Repair or remove it.`;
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
