import JSON5 from "json5";
import { messageOf, RecapkitError } from "../support/errors.js";
import { excerpt } from "../support/text.js";
import { MAX_ROW_CHARS, type Parsed } from "./rows.js";
import { MAX_DEPTH, tamed } from "./tame-json.js";

/** Keys under which tools wrap a list of rows in one object. */
export const WRAPPER_KEYS: string[] = ["data", "rows", "items", "records", "results", "examples", "train", "details"];

/**
 * Reads the objects of a JSONL file, a JSON array or a run of indented objects, whatever the extension says.
 * It only finds where each object ends, so that one broken record costs one row and not the rest of the file.
 */
export async function* jsonRecords(
  chunks: AsyncIterable<string>,
  maxChars: number = MAX_ROW_CHARS,
): AsyncGenerator<Parsed> {
  const framer = new Framer(maxChars);
  for await (const chunk of chunks) yield* framer.push(chunk);
  yield* framer.push("\n");
  yield* framer.end();
}

const TOO_DEEP = `it is nested more than ${MAX_DEPTH} levels deep`;

type Mode = "between" | "record" | "string" | "remark" | "stray" | "recover";

const NEXT_MARK: Record<Mode, RegExp> = {
  between: /[^ \t,]/g,
  record: /["{}[\]\r\n]/g,
  string: /["\\\r\n]/g,
  remark: /[\r\n]/g,
  stray: /[\r\n]/g,
  recover: /[{\r\n]/g,
};

/** Whole strings, and what stands between them, up to a bracket or the end of the line. */
const PLAIN_RUN = /(?:[^"{}[\]\r\n]*"[^"\\\r\n]*(?:\\.[^"\\\r\n]*)*")*/y;

class Framer {
  private mode: Mode = "between";
  /** The unfinished record's text from earlier chunks. */
  private held = "";
  private depth = 0;
  private openLists = 0;
  private records = 0;
  /** The record has more than white space on a second line. */
  private spansLines = false;
  private escaped = false;
  private line = 1;
  /** Offsets in the whole text. */
  private base = 0;
  private lineStart = 0;
  private lastReturn = -2;
  private start = { line: 1, column: 0 };

  constructor(private readonly maxChars: number) {}

  *push(chunk: string): Generator<Parsed> {
    let from = 0;
    for (let at = 0; at < chunk.length; at++) {
      if (this.escaped) {
        this.escaped = false;
        if (chunk[at] !== "\n" && chunk[at] !== "\r") continue;
      }
      // The first mark on a record's second line must be seen, since it sets `spansLines`.
      if (this.mode === "record" && (this.spansLines || this.line === this.start.line)) {
        PLAIN_RUN.lastIndex = at;
        if (PLAIN_RUN.test(chunk)) at = PLAIN_RUN.lastIndex;
      }
      const marks = NEXT_MARK[this.mode];
      marks.lastIndex = at;
      if (!marks.test(chunk)) break;
      at = marks.lastIndex - 1;
      const char = chunk[at];
      const column = this.base + at - this.lineStart;

      if (char === "\n" || char === "\r") {
        yield* this.endLine(char, this.base + at, () => this.held + chunk.slice(from, at));
      } else if (this.mode === "string") {
        if (char === "\\") this.escaped = true;
        else this.mode = "record";
      } else if (char === "{" && this.opensRecord(column, () => this.held + chunk.slice(from, at))) {
        if (this.mode === "record") yield this.broken("the object is not closed");
        this.begin("record", column);
        from = at;
      } else if (this.mode === "record") {
        this.spansLines = this.line > this.start.line;
        if (char === '"') this.mode = "string";
        else this.depth += char === "{" || char === "[" ? 1 : -1;
        if (this.depth > MAX_DEPTH) yield this.unframed(TOO_DEEP, "remark");
        else if (this.depth === 0) yield* this.parse(this.held + chunk.slice(from, at + 1));
      } else if (this.mode === "between") {
        if (char === "[" || char === "]") this.openLists += char === "[" ? 1 : -1;
        // Comments, and the fence around text copied from a chat, are not rows.
        else if ("/#`".includes(char)) this.mode = "remark";
        else if (char.trim() !== "") {
          this.begin("stray", column);
          from = at;
        }
      }
    }
    this.base += chunk.length;
    if (this.mode === "record" || this.mode === "string" || this.mode === "stray") this.held += chunk.slice(from);
    if (this.held.length > this.maxChars) {
      const limit = `${this.maxChars / 2 ** 20} MB`;
      throw new RecapkitError(
        "too_large",
        `line ${this.start.line} starts a record of over ${limit}. Save one row a line.`,
      );
    }
  }

  *end(): Generator<Parsed> {
    if (this.mode === "record") yield this.broken("the file ends inside it");
    else if (this.mode === "between" && this.openLists > 0) {
      this.start = { line: this.line - 1, column: 0 };
      yield this.broken("the file ends before its closing ], so rows may be missing");
    }
  }

  private opensRecord(column: number, textSoFar: () => string): boolean {
    if (this.mode === "between") return true;
    if (this.mode === "recover") return column <= this.start.column;
    if (this.spansLines || this.line === this.start.line) return false;
    // A brace opens the line after an unfinished one. Either that line was cut, or the record goes on.
    const ending = textSoFar().trimEnd().slice(-20);
    if (column > 0) return this.depth === 1 && !ending.endsWith(":");
    return !(this.records === 1 && WRAPPER_KEYS.includes(/"(\w+)" ?: ?\[$/.exec(ending)?.[1] ?? ""));
  }

  private begin(mode: "record" | "stray", column: number): void {
    this.mode = mode;
    this.held = "";
    this.depth = 1;
    this.spansLines = false;
    if (mode === "record") this.records++;
    this.start = { line: this.line, column };
  }

  private *endLine(char: string, offset: number, text: () => string): Generator<Parsed> {
    if (char === "\r" || this.lastReturn !== offset - 1) this.line++;
    if (char === "\r") this.lastReturn = offset;
    this.lineStart = offset + 1;
    if (this.mode === "string") yield this.unframed("the line ends inside a string", "between");
    else if (this.mode === "remark") this.mode = "between";
    else if (this.mode === "stray") yield this.broken(`it reads "${excerpt(text())}"`);
  }

  /** A record whose end is unknown. In JSONL the next line is safe; elsewhere, the next object at its indentation. */
  private unframed(reason: string, inJsonl: Mode): Parsed {
    const isJsonl = this.openLists === 0 && !this.spansLines;
    const fault = this.broken(isJsonl ? reason : `${reason}, so nothing is read up to the next line that opens a row`);
    this.mode = isJsonl ? inJsonl : "recover";
    return fault;
  }

  private broken(reason: string): Parsed {
    this.mode = "between";
    this.held = "";
    const message = `Not a JSON object: ${reason}. Repair or remove it.`;
    return { line: this.start.line, fault: { cause: "bad_json", message } };
  }

  private *parse(text: string): Generator<Parsed> {
    this.mode = "between";
    this.held = "";
    let row: Record<string, unknown>;
    try {
      row = parseLeniently(text);
    } catch (error) {
      yield this.broken(excerpt(messageOf(error), 100));
      return;
    }
    if (tamed(row)) yield { line: this.start.line, row };
    else yield this.broken(TOO_DEEP);
  }
}

/** Python writes NaN, and people leave trailing commas. JSON5 reads both, but slowly. */
function parseLeniently(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text);
  } catch (error) {
    // JSON5 would drop the backslash of unescaped LaTeX such as \sqrt, changing the text in silence.
    if (/\\[^"/bfnrtu']/.test(text.replaceAll("\\\\", ""))) throw error;
    return JSON5.parse(text);
  }
}
