import { fatalError, RecapkitError, rowFaultOrThrow } from "../../support/errors.js";
import { compareOnThread } from "./comparison-thread.js";
import { bareGold, findAnswer } from "./find-answer.js";
import { MAX_ANSWER_CHARS, type MatchResult } from "./limits.js";

const MAX_SENTENCE_CHARS = 300;
const INTEGER = /^[-+]?\d+$/;

/**
 * Whether an answer equals the gold one. `answer` is bare, or prose that states one.
 * It rejects with the code `comparison_failed` where a comparison does not end in time.
 *
 * @example
 * await answersMatch("\\frac{\\sqrt{2}}{2}", "So the answer is $1/\\sqrt2$."); // true
 */
export async function answersMatch(gold: string, answer: string): Promise<boolean> {
  const [expected, reply] = [bareGold(toText(gold, "gold")).trim(), toText(answer, "answer").trim()];
  if (expected === "") return false;
  if (expected === reply) return true;
  const found = findAnswer(reply);
  if (found !== undefined && (await compareOrThrow(expected, found)) === "same") return true;
  // The whole reply is tried too, since the gold answer may be a sentence, of which `findAnswer` extracts only a part.
  const mayMatchWhole = found !== reply && reply.length <= MAX_SENTENCE_CHARS && !reply.includes("\\boxed");
  return mayMatchWhole && (await compareOrThrow(expected, reply)) === "same";
}

function compareOrThrow(gold: string, found: string): Promise<MatchResult> {
  return compareAnswers(gold, found).catch((error) => {
    throw fatalError(rowFaultOrThrow(error));
  });
}

/** Compares two answers that have no prose around them. Throws a `RowError` if that takes too long. */
export async function compareAnswers(gold: string, found: string): Promise<MatchResult> {
  const [a, b] = [gold.trim(), found.trim()];
  if (a === "" || b === "") return "different";
  if (a === b) return "same";
  if (INTEGER.test(a) && INTEGER.test(b)) return normalizeInteger(a) === normalizeInteger(b) ? "same" : "different";
  if (Math.max(a.length, b.length) > MAX_ANSWER_CHARS) return "undecided";
  return compareOnThread(a, b);
}

function normalizeInteger(text: string): string {
  const digits = text.replace(/^[-+]?0*/, "");
  return text[0] === "-" && digits !== "" ? `-${digits}` : digits;
}

function toText(value: unknown, name: string): string {
  if (typeof value === "string") return value;
  // Datasets often store an answer as a number.
  if (typeof value === "bigint" || Number.isFinite(value)) return String(value);
  const kind = value === null || typeof value === "number" ? String(value) : typeof value;
  throw new RecapkitError("bad_option", `answersMatch needs ${name} as a string or a finite number, and got ${kind}.`);
}
