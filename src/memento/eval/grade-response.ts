import { optionText } from "../../evaluation/answers/candidates.js";
import { readChoice } from "../../evaluation/answers/choice.js";
import { replyEndsAbruptly } from "../../evaluation/answers/endings.js";
import { hasOpenBox, lastBoxes } from "../../evaluation/answers/find/boxes.js";
import { isDoubted } from "../../evaluation/answers/find/retraction.js";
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
  /** The answer extracted from the response: an expression, a letter or a program. */
  answer: string | null;
  /** The version of the grading rules that were applied. */
  rules?: number;
}

/** Raise this when grading changes, so that stored results are graded again from their stored responses. */
export const RULES_VERSION = 2;
const UNPARSED: GradedAnswer = { verdict: "unparsed", answer: null };

/** Checks a response's final answer against the gold one. Throws a `RowError` if that cannot be decided. */
export async function gradeResponse(
  generation: Generation,
  problem: Problem,
  grade: CodeGrade | undefined,
): Promise<GradedAnswer> {
  return { ...(await gradeAnswer(generation, problem, grade)), rules: RULES_VERSION };
}

async function gradeAnswer(
  { response, isCutOff }: Generation,
  problem: Problem,
  grade: CodeGrade | undefined,
): Promise<GradedAnswer> {
  const { thinking, answer: wrapped } = readThinking(response);
  const reply = wrapped.includes("<answer>") ? wrapped : unwrapAnswer(wrapped).answer;
  // The prompt may have opened the thinking tag, so a cut-off response with no closing tag is still thinking.
  const endsInThinking = (isCut: boolean): boolean =>
    thinking === undefined && (isCut || reply.startsWith(BLOCK_START));
  const { gold } = problem;
  if (gold === null) return gradeCode(endsInThinking(isCutOff) ? undefined : findCode(reply), grade);
  // Some servers report a normal stop when they hit their own token limit.
  const isCut = isCutOff || replyEndsAbruptly(reply, `${problem.text}\n${gold}\n${thinking ?? ""}`);
  if (endsInThinking(isCut)) return UNPARSED;
  const [box, answer] = [lastBoxes(reply), statedAnswer(reply)];
  // In a cut-off reply only a finished \boxed{} that the model does not go on to doubt counts as its answer.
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

function gradeCode(code: string | undefined, grade: CodeGrade | undefined): GradedAnswer {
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
