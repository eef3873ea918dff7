import { jsonrepair } from "jsonrepair";
import { isRow, parseIfJson } from "../../datasets/rows.js";
import { RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";

export const LETTERS = "ABCDEFGHIJ";

const LETTERED = /^[(（]?([A-J])\s*[.．):：）、]\s*/i;
const MAX_CELL_CHARS = 20_000;

/** Parses a multiple-choice question's options into `A. …`, `B. …`, from a list or from a table cell that holds one. */
export function readCandidates(value: unknown): string[] {
  const items = splitOptions(parseIfJson(value)).map((item) => (typeof item === "object" ? "" : String(item).trim()));
  const refuse = (reason: string): RowError =>
    new RowError("bad_options", `${reason} Give each its letter, best as a list: ["A. …", "B. …"].`);
  if (items.length === 1) throw refuse(`Its candidates, "${excerpt(items[0])}", make only one option.`);
  if (items.length > LETTERS.length) throw refuse(`It has ${items.length} options, and the limit is 10.`);
  const letters = items.map((item) => LETTERED.exec(item)?.[1].toUpperCase());
  const isLettered = letters.filter(Boolean).length * 2 > items.length;
  if (isLettered && letters.join("") !== LETTERS.slice(0, items.length))
    throw refuse(`Its options are lettered ${letters.map((letter) => letter ?? "?").join(", ")}.`);
  const texts = items.map((item) => (isLettered ? optionText(item) : item));
  if (texts.includes("")) throw refuse(`Option ${LETTERS[texts.indexOf("")]} has no text.`);
  return withLetters(texts);
}

export function withLetters(texts: readonly string[]): string[] {
  return texts.map((text, index) => `${LETTERS[index]}. ${text}`);
}

export function optionText(option: string): string {
  return option.replace(LETTERED, "");
}

function splitOptions(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  if (isRow(value)) return Object.entries(value).map(([letter, text]) => `${letter}. ${text}`);
  const text = String(value ?? "").trim();
  if (/^(?:|none|null|nan|n\/a|<na>|-)$/i.test(text)) return [];
  if (text.length > MAX_CELL_CHARS) return [text];
  if (/^\[\s*["']/.test(text)) {
    try {
      // Python's lists have single quotes, and NumPy's have no commas either.
      return [parseIfJson(jsonrepair(text))].flat();
    } catch {
      return [text];
    }
  }
  return splitAtLetters(text.replace(/^\[(.*)\]$/s, "$1"));
}

function splitAtLetters(text: string): string[] {
  if (!LETTERED.test(text)) return text.split(/\n|\|/).filter((part) => part.trim() !== "");
  const lines = text.split(/\n[^\S\n]*(?=[(（]?[A-J][.．):：）、])/i);
  if (lines.length > 1) return lines;
  const items: string[] = [];
  let rest = text;
  for (const letter of LETTERS.slice(1)) {
    // Commas and spaces are tried last as separators, since "plan B. " may occur inside an option.
    const next = ["(?<! ) *[;；|/] *", "[,，] *", " "]
      .map((gap) => new RegExp(`${gap}(?=[(（]?${letter}[.．):：）、])`, /^\W?[a-j]/.test(text) ? "i" : "").exec(rest))
      .find(Boolean);
    if (!next) break;
    items.push(rest.slice(0, next.index));
    rest = rest.slice(next.index + next[0].length);
  }
  // The rest may hold a later letter. Splitting there lets the caller report the missing option.
  return [...items, ...rest.split(/[;；|] *(?=[A-J][.．):：）、])/)];
}
