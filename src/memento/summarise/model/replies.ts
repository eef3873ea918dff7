import { RowError } from "../../../support/errors.js";
import { sum } from "../../../support/numbers.js";
import { excerpt } from "../../../support/text.js";

/** The criteria by which a judge model grades a summary, and the most points for each. They add up to 10. */
export const RUBRIC = { formulas: 3, numbers: 2, methods: 2, checks: 1, faithful: 1, order: 1 } as const;

export interface Verdict {
  /** The points for each criterion, in the order of `RUBRIC`. */
  marks: number[];
  score: number;
  feedback: string;
}

const REFUSAL =
  /^\W*(?:I(?:'m| am) (?:sorry|unable|not able)|(?:Sorry, |Unfortunately, )?I (?:can(?:no|')t|won't) (?:help|assist|comply|provide|do that|fulfil)|As an AI)/i;

export function isRefusal(text: string): boolean {
  return REFUSAL.test(text.replaceAll("’", "'"));
}

function malformed(problem: string, reply: string): RowError {
  if (isRefusal(reply)) return new RowError("reply_refused", `the model refused ("${excerpt(reply)}").`);
  return new RowError("reply_malformed", reply.trim() === "" ? "the reply was empty." : problem);
}

function formatNumbers(numbers: number[]): string {
  return numbers.length > 8 ? `${numbers.slice(0, 8).join(", ")} and ${numbers.length - 8} more` : numbers.join(", ");
}

/** Puts a reply's numbered items in the order of `wanted`. Throws if a number is missing, extra or has two values. */
function orderByNumber<T>(found: [number, T][], wanted: readonly number[], what: string, reply: string): T[] {
  const values = new Map<number, T>();
  const expected = new Set(wanted);
  for (const [number, value] of found) {
    if (!expected.has(number))
      throw malformed(`it has a ${what} for number ${number}, which was not asked for.`, reply);
    if (values.has(number) && values.get(number) !== value)
      throw malformed(`it has more than one ${what} for number ${number}.`, reply);
    values.set(number, value);
  }
  const missing = wanted.filter((number) => !values.has(number));
  if (missing.length > 0) throw malformed(`it has no ${what} for number ${formatNumbers(missing)}.`, reply);
  return wanted.map((number) => values.get(number) as T);
}

/** Parses the bodies of `<tag n="3">…</tag>` for exactly the wanted numbers. Prose around them is ignored. */
export function parseTagged(reply: string, tag: string, wanted: readonly number[]): string[] {
  const opener = new RegExp(`<${tag}[ _]?(?:(?:n|id|block|number) ?= ?)?["'“]?(\\d{1,6})["'”]? ?>`, "i");
  const [, ...parts] = reply.split(opener);
  const found: [number, string][] = [];
  for (let index = 0; index < parts.length; index += 2) {
    const end = parts[index + 1].search(new RegExp(`</${tag}\\b`, "i"));
    if (end === -1) throw malformed(`<${tag} n="${parts[index]}"> is never closed.`, reply);
    found.push([Number(parts[index]), parts[index + 1].slice(0, end).trim()]);
  }
  return orderByNumber(found, wanted, `<${tag}>`, reply);
}

/** Parses `number: rating` pairs, which rate the numbered places to cut a trace from 0 to 3. */
export function parseScores(reply: string, wanted: readonly number[]): number[] {
  const [body] = (reply.split(/<scores>/i).at(-1) ?? "").split(/<\/scores>/i);
  const pairs = Array.from(
    body.matchAll(/\b(\d{1,7})[\]*"]{0,3} ?[:=] ?\*{0,2}(-?\d+(?:\.\d+)?)/g),
    ([, number, score]): [number, number] => [Number(number), Number(score)],
  );
  const outside = pairs.find(([, score]) => score < 0 || score > 3);
  if (outside) throw malformed(`number ${outside[0]} has the rating ${outside[1]}, which is not from 0 to 3.`, reply);
  return orderByNumber(pairs, wanted, "rating", reply);
}

export function parseVerdicts(reply: string, wanted: readonly number[]): Verdict[] {
  return parseTagged(reply, "verdict", wanted).map((body, index) => {
    let feedback = body;
    const marks = Object.entries(RUBRIC).map(([name, most]) => {
      const mark = new RegExp(`\\*{0,2}\\b${name}[*: =]{1,6}(-?\\d+(?:\\.\\d+)?)(?: ?/ ?${most})?\\*{0,2},?`, "i");
      const value = Number(mark.exec(feedback)?.[1]);
      if (!(value >= 0 && value <= most))
        throw malformed(`verdict ${wanted[index]} needs "${name}=" with a mark from 0 to ${most}.`, reply);
      feedback = feedback.replace(mark, "");
      return value;
    });
    feedback = feedback.replace(/^[\s.,;|*-]+/, "").trim();
    return { marks, score: sum(marks), feedback: feedback.toWellFormed() };
  });
}
