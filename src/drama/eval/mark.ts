import { readChoice } from "../../evaluation/answers/choice.js";
import type { Verdict } from "../../evaluation/items.js";
import type { Generation } from "../../jobs/calls/sampler.js";
import { withoutEndTokens } from "../../models/thinking/families.js";
import { readThinking, unwrapAnswer } from "../../models/thinking/read-thinking.js";
import { round } from "../../support/numbers.js";
import { markAnswer } from "../reward/judge/mark-answer.js";
import type { Judge } from "../reward/judge/model-judge.js";
import { parseRollout } from "../task/rollout.js";
import type { Question } from "./question.js";

export interface GradedAnswer {
  verdict: Verdict;
  /** What was marked: a letter, or text. */
  answer: string | null;
  /** For a summary, from 1 to 10. */
  grade?: number;
  /** Why no judge was asked, where it was the answer's own doing. */
  note?: string;
}

const LOWEST_GRADE = 1;
const BLOCK_TAG = /<(\/?)(?:caption|analysis)>/gi;

/** Throws a `RowError` where the judge fails. */
export async function gradeResponse(
  response: string,
  question: Question,
  judge: Judge,
  isCutOff = false,
): Promise<GradedAnswer> {
  const { type, options } = question;
  const stated = statedAnswer(response, type === "MC", isCutOff);
  const { value, note } = await markAnswer(stated, question, judge);
  const isUnparsed = note === "no_answer" || note === "no_choice";
  const answer = isUnparsed ? null : type === "MC" ? (readChoice(stated, options) ?? null) : stated;
  const head = { answer, note: isUnparsed ? undefined : note };
  if (type === "SUMMARY")
    return {
      ...head,
      verdict: isUnparsed ? "unparsed" : "graded",
      grade: Math.max(LOWEST_GRADE, round(10 * value, 4)),
    };
  return { ...head, verdict: isUnparsed ? "unparsed" : value === 1 ? "correct" : "wrong" };
}

/** Whether a stored mark is of what the response states. The first release took some thinking for the answer. */
export function gradesStatedAnswer(
  { answer, note }: GradedAnswer,
  { response, isCutOff }: Generation,
  question: Question,
): boolean {
  const stated = statedAnswer(response, question.type === "MC", isCutOff);
  if (note !== undefined) return stated !== "";
  return answer === ((question.type === "MC" ? readChoice(stated, question.options) : stated) || null);
}

/** The answer block, else what follows the other blocks. With neither, a judge gets all but the thinking. */
function statedAnswer(response: string, isChoice: boolean, isCutOff: boolean): string {
  const { answer } = parseRollout(response);
  const reading = readThinking(response);
  if (isCutOff) {
    // The prompt may have opened the thinking, so only a whole block after its end, or at the very end, is an answer.
    const after = reading.thinking === undefined ? withoutEndTokens(response).slice(-9) : reading.answer;
    return /<\/answer>/i.test(after) ? (answer ?? "") : "";
  }
  if (answer !== undefined) return answer;
  const text = unwrapAnswer(reading.answer).answer;
  const last = [...text.matchAll(BLOCK_TAG)].at(-1);
  const rest = !last ? text : last[1] ? text.slice(last.index + last[0].length) : "";
  return rest.trim() || (isChoice ? "" : text);
}
