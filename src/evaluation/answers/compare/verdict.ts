import { MAX_NESTING, type MatchResult, TooLarge } from "../limits.js";
import { bracketDepths } from "../notation/brackets.js";
import { normalizeNotation } from "../notation/normalize.js";
import { parseStructure } from "../notation/structure.js";
import { sameChoice } from "./same-choice.js";
import { sameNode } from "./same-node.js";
import { compact } from "./words.js";

const THOUSANDS = /(?<![\d.])[1-9]\d{0,2}(?:,\d{3})+(?!\d)/g;
/** A number in another country's format, such as 1.250,5 or 1.250.000 or 1 250,5 or 1'250.5 or 1,25,000. */
const LOCAL_NUMBER =
  /^(-?[$€£]? ?)([1-9]\d{0,2}(?:\.\d{3}(?=[.,]))(?:\.\d{3})*(?!\.)|[1-9]\d{0,2}(?:[ '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}(?!,))(?:[.,](\d+))?( ?[%°€$£]| [a-z]+)?$/;
const CONDITION =
  /,? ?\(?\b(?:for (?:all|any|every|each|some)|where)\b.*$|,? ?∀.*$|(?:,| for| with| \() ?\(?[a-zA-Z] ?∈ ?(?:\\mathbb ?\{?[ZN]\}?|[ZNℝ])\)?$/;
const WORD_REWRITES: [RegExp, string][] = [
  [/^(?:approximately|approx\.?|about|roughly|exactly|only|大?约) ?(?=[-\d\\])/i, ""],
  [/^(?:no (?:real )?(?:solutions?|roots?)|(?:the )?empty set|无解|空集)$/i, "∅"],
  [/^(?:all reals?(?: numbers)?|全体实数)$/i, "ℝ"],
  [/^(?:negative|minus) (?=\d)/i, "-"],
  [/(?<=^|[,;] |and )[A-Za-z]{3,}(?: [a-z]+){0,3}(?: \d)? ?: ?(?=[-\d\\(])/g, ""],
];

/**
 * Compares two answers that have no prose around them. A hostile answer can make this very slow, so it runs on a worker
 * thread that can be terminated.
 */
export function compareBareAnswers(gold: string, found: string): MatchResult {
  try {
    if (bracketDepths(`${gold} ${found}`).some((depth) => depth > MAX_NESTING)) return "undecided";
    return sameAnswer(normalizeNotation(gold), normalizeNotation(found)) ? "same" : "different";
  } catch (error) {
    // A RangeError means that the stack overflowed or a BigInt grew too large.
    if (error instanceof TooLarge || error instanceof RangeError) return "undecided";
    throw error;
  }
}

function sameAnswer(gold: string, found: string): boolean {
  if (gold === "" || found === "") return false;
  if (compact(gold) === compact(found)) return true;
  const choice = sameChoice(gold, found, sameAnswer);
  if (choice !== undefined) return choice;
  const [[a, conditionA], [b, conditionB]] = [gold, found].map(splitCondition);
  if ([conditionA, conditionB].every((condition) => /[<>≤≥≠]/.test(condition)) && conditionA !== conditionB)
    return false;
  const others = possibleReadings(b, a).map(parseStructure);
  return possibleReadings(a, b)
    .map(parseStructure)
    .some((expected) => others.some((other) => sameNode(expected, other)));
}

/** Splits off a closing remark such as "for all x" or ", k ∈ Z". */
function splitCondition(text: string): [string, string] {
  const plain = WORD_REWRITES.reduce((all, [words, symbol]) => all.replace(words, symbol), text);
  const start = plain.search(CONDITION);
  return start > 0
    ? [plain.slice(0, start), compact(plain.slice(start)).replace(/^\W*(?:where|for[a-z]+?)/, "")]
    : [plain, ""];
}

/** Lists a text's readings: a comma between digits may group thousands, separate items or be a decimal point. */
function possibleReadings(text: string, other: string): string[] {
  const [, sign, whole, decimals, unit = ""] = LOCAL_NUMBER.exec(text) ?? [];
  if (whole) return [text, `${sign}${whole.replace(/\D/g, "")}${decimals ? `.${decimals}` : ""}${unit}`];
  // No list has an item such as 00 or 5E+03 straight after a comma.
  if (/^-?\d+,(?:00(?: [a-z]+| ?[%°])?|\d+ ?(?:E|\\cdot ?10\^).{2,9})$/.test(text))
    return [text, text.replace(",", ".")];
  const grouped = text.replace(THOUSANDS, (number) => number.replaceAll(",", ""));
  if (grouped !== text) return /\d,0\d\d/.test(text) ? [grouped] : [grouped, text];
  const mayBeDecimal = /^-?\d+,\d+(?: [a-z]+| ?[%°])?$/.test(text) && /\.\d|frac|\//.test(other);
  return mayBeDecimal ? [text, text.replace(",", ".")] : [text];
}
