import { MAX_NESTING, type MatchResult, TooLarge } from "../limits.js";
import { bracketDepths } from "../notation/brackets.js";
import { parseStructure } from "../notation/structure.js";
import { normalizeNotation } from "../notation/tidy.js";
import { sameChoice } from "./same-choice.js";
import { sameNode } from "./same-node.js";
import { compact } from "./words.js";

const THOUSANDS = /(?<![\d.])[1-9]\d{0,2}(?:,\d{3})+(?!\d)/g;
/** A number as other countries group it: 1.250,5 and 1.250.000, 1 250,5, 1'250.5 and 1,25,000. */
const LOCAL_NUMBER =
  /^(-?[$€£]? ?)([1-9]\d{0,2}(?:\.\d{3}(?=[.,]))(?:\.\d{3})*(?!\.)|[1-9]\d{0,2}(?:[ '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}(?!,))(?:[.,](\d+))?( ?[%°€$£]| [a-z]+)?$/;
const CONDITION =
  /,? ?\(?\b(?:for (?:all|any|every|each|some)|where)\b.*$|,? ?∀.*$|(?:,| for| with| \() ?\(?[a-zA-Z] ?∈ ?(?:\\mathbb ?\{?[ZN]\}?|[ZNℝ])\)?$/;
const IN_WORDS: [RegExp, string][] = [
  [/^(?:approximately|approx\.?|about|roughly|exactly|only|大?约) ?(?=[-\d\\])/i, ""],
  [/^(?:no (?:real )?(?:solutions?|roots?)|(?:the )?empty set|无解|空集)$/i, "∅"],
  [/^(?:all reals?(?: numbers)?|全体实数)$/i, "ℝ"],
  [/^(?:negative|minus) (?=\d)/i, "-"],
  [/(?<=^|[,;] |and )[A-Za-z]{3,}(?: [a-z]+){0,3}(?: \d)? ?: ?(?=[-\d\\(])/g, ""],
];

/** Compares two bare answers. It may take long on a hostile one, and so runs on a thread that can be ended. */
export function compareBareAnswers(gold: string, found: string): MatchResult {
  try {
    if (bracketDepths(`${gold} ${found}`).some((depth) => depth > MAX_NESTING)) return "undecided";
    return sameAnswer(normalizeNotation(gold), normalizeNotation(found)) ? "same" : "different";
  } catch (error) {
    // A RangeError is the stack or a BigInt running out.
    if (error instanceof TooLarge || error instanceof RangeError) return "undecided";
    throw error;
  }
}

function sameAnswer(gold: string, found: string): boolean {
  if (gold === "" || found === "") return false;
  if (compact(gold) === compact(found)) return true;
  const choice = sameChoice(gold, found, sameAnswer);
  if (choice !== undefined) return choice;
  const [[a, conditionA], [b, conditionB]] = [gold, found].map(withoutCondition);
  if ([conditionA, conditionB].every((condition) => /[<>≤≥≠]/.test(condition)) && conditionA !== conditionB)
    return false;
  const others = readingsOf(b, a).map(parseStructure);
  return readingsOf(a, b)
    .map(parseStructure)
    .some((expected) => others.some((other) => sameNode(expected, other)));
}

/** Splits off a closing remark such as "for all x" or ", k ∈ Z". */
function withoutCondition(text: string): [string, string] {
  const plain = IN_WORDS.reduce((all, [words, symbol]) => all.replace(words, symbol), text);
  const start = plain.search(CONDITION);
  return start > 0
    ? [plain.slice(0, start), compact(plain.slice(start)).replace(/^\W*(?:where|for[a-z]+?)/, "")]
    : [plain, ""];
}

/** A comma between digits may group thousands, part two items or be a decimal point. The other answer decides. */
function readingsOf(text: string, other: string): string[] {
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
