import { readChoice } from "../../evaluation/answers/choice.js";
import type { Verdict } from "../../evaluation/items.js";
import type { Generation } from "../../jobs/calls/sampler.js";
import { withoutEndTokens } from "../../models/thinking/families.js";
import { readThinking, unwrapAnswer } from "../../models/thinking/read-thinking.js";
import { round } from "../../support/numbers.js";
import type { Judge } from "../reward/judge/model-judge.js";
import { scoreAnswer } from "../reward/judge/score-answer.js";
import { parseRollout } from "../task/rollout.js";
import type { Question } from "./question.js";

export interface GradedAnswer {
  verdict: Verdict;
  /** The answer that was graded: a letter, or text. */
  answer: string | null;
  /** For a summary, from 1 to 10. */
  grade?: number;
  /** Why no judge was asked, where the answer itself settled the grade. */
  note?: string;
}

const LOWEST_GRADE = 1;
const BLOCK_TAG = /<(\/?)(?:caption|analysis)>/gi;

/** Extracts a response's answer and grades it. Throws a `RowError` if the judge fails. */
export async function gradeResponse(
  response: string,
  question: Question,
  judge: Judge,
  isCutOff = false,
): Promise<GradedAnswer> {
  const { type, options } = question;
  const stated = extractAnswer(response, type === "MC", isCutOff);
  const { value, note } = await scoreAnswer(stated, question, judge);
  const isUnparsed = note === "no_answer" || note === "no_choice";
  const answer = isUnparsed ? null : type === "MC" ? (readChoice(stated, options) ?? null) : stated;
  const fields = { answer, note: isUnparsed ? undefined : note };
  if (type !== "SUMMARY") return { ...fields, verdict: isUnparsed ? "unparsed" : value === 1 ? "correct" : "wrong" };
  const grade = Math.max(LOWEST_GRADE, round(10 * value, 4));
  return { ...fields, verdict: isUnparsed ? "unparsed" : "graded", grade };
}

/** Whether a stored grade is for the answer that is extracted now. Earlier versions may have graded the thinking. */
export function gradesStatedAnswer(
  { answer, note }: GradedAnswer,
  { response, isCutOff }: Generation,
  question: Question,
): boolean {
  const stated = extractAnswer(response, question.type === "MC", isCutOff);
  if (note !== undefined) return stated !== "";
  return answer === ((question.type === "MC" ? readChoice(stated, question.options) : stated) || null);
}

/** Returns the `<answer>` block, else the text after the other blocks, else (unless `isChoice`) all but the thinking. */
function extractAnswer(response: string, isChoice: boolean, isCutOff: boolean): string {
  const { answer } = parseRollout(response);
  const reading = readThinking(response);
  if (isCutOff) {
    // A cut-off response may be all thinking, with its opening tag in the prompt. So `</answer>` counts only if it comes
    // after the thinking, or is the last 9 characters.
    const after = reading.thinking === undefined ? withoutEndTokens(response).slice(-9) : reading.answer;
    return /<\/answer>/i.test(after) ? (answer ?? "") : "";
  }
  if (answer !== undefined) return answer;
  const text = unwrapAnswer(reading.answer).answer;
  const last = [...text.matchAll(BLOCK_TAG)].at(-1);
  const rest = !last ? text : last[1] ? text.slice(last.index + last[0].length) : "";
  return rest.trim() || (isChoice ? "" : text);
}
