import { optionText } from "../../evaluation/answers/candidates.js";
import { readChoice } from "../../evaluation/answers/choice.js";
import { replyEndsAbruptly } from "../../evaluation/answers/endings.js";
import { hasOpenBox, lastBoxes } from "../../evaluation/answers/find/boxes.js";
import { isDoubted } from "../../evaluation/answers/find/withdrawal.js";
import { statedAnswer } from "../../evaluation/answers/find-answer.js";
import { compareAnswers } from "../../evaluation/answers/match.js";
import type { Verdict } from "../../evaluation/items.js";
import type { Generation } from "../../jobs/calls/sampler.js";
import { readThinking, unwrapAnswer } from "../../models/thinking/read-thinking.js";
import { RowError } from "../../support/errors.js";
import { BLOCK_START } from "../format.js";
import { type CodeGrade, findCode } from "./code.js";
import type { Problem } from "./problem.js";

export interface GradedAnswer {
  verdict: Verdict;
  /** What the response states: an expression, a letter or a program. */
  answer: string | null;
  /** The version of the rules that gave it. */
  rules?: number;
}

/** Marks of the first version took some thinking for the answer, and a comparison that timed out for no answer. */
const RULES = 2;
const UNPARSED: GradedAnswer = { verdict: "unparsed", answer: null };

/** Whether a stored mark may be used. Any other is made again, from the stored response. */
export function usesCurrentRules({ rules }: GradedAnswer): boolean {
  return rules === RULES;
}

/** Throws a `RowError` where the mark cannot be known. */
export async function gradeResponse(
  generation: Generation,
  problem: Problem,
  grade: CodeGrade | undefined,
): Promise<GradedAnswer> {
  return { ...(await markOf(generation, problem, grade)), rules: RULES };
}

async function markOf(
  { response, isCutOff }: Generation,
  problem: Problem,
  grade: CodeGrade | undefined,
): Promise<GradedAnswer> {
  const { thinking, answer: wrapped } = readThinking(response);
  const reply = wrapped.includes("<answer>") ? wrapped : unwrapAnswer(wrapped).answer;
  // The prompt may have opened the thinking, so a response that is cut off has left it only if it shows so.
  const endsInThinking = (isCut: boolean): boolean =>
    thinking === undefined && (isCut || reply.startsWith(BLOCK_START));
  const { gold } = problem;
  if (gold === null) return markCode(endsInThinking(isCutOff) ? undefined : findCode(reply), grade);
  // Some servers report a stop at their own limit.
  const isCut = isCutOff || replyEndsAbruptly(reply, `${problem.text}\n${gold}\n${thinking ?? ""}`);
  if (endsInThinking(isCut)) return UNPARSED;
  const [box, answer] = [lastBoxes(reply), statedAnswer(reply)];
  // Any other value in an answer that is cut off is wherever the writing had got to.
  if (isCut && (!box || box.content !== answer || isDoubted(reply, box))) return UNPARSED;
  if (problem.kind === "choice") {
    const isBoxed = box !== undefined || hasOpenBox(reply, 0);
    const letter = isBoxed
      ? await boxedLetter(answer, problem.options)
      : (readChoice(reply, problem.options) ?? readChoice(answer ?? "", problem.options));
    return letter === undefined ? UNPARSED : { verdict: letter === gold ? "correct" : "wrong", answer: letter };
  }
  if (answer === undefined) return UNPARSED;
  const verdicts = { same: "correct", different: "wrong", undecided: "unparsed" } as const;
  return { verdict: verdicts[await compareAnswers(gold, answer)], answer };
}

async function boxedLetter(stated: string | undefined, options: readonly string[]): Promise<string | undefined> {
  if (stated === undefined) return undefined;
  const letter = readChoice(stated, options);
  if (letter !== undefined) return letter;
  // The box may hold an option's value in other notation.
  for (const option of options) if ((await compareAnswers(optionText(option), stated)) === "same") return option[0];
  return undefined;
}

function markCode(code: string | undefined, grade: CodeGrade | undefined): GradedAnswer {
  if (grade === undefined) return { verdict: "ungraded", answer: code ?? null };
  if (grade.code !== undefined && grade.code !== (code ?? ""))
    throw new RowError(
      "other_code",
      "--grades holds the grade of another program. Grade this run's livecodebench.json.",
    );
  return code === undefined && !grade.passed
    ? UNPARSED
    : { verdict: grade.passed ? "correct" : "wrong", answer: code ?? null };
}
