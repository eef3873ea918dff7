import { readChoice } from "../../answers/choice.js";
import { lastBoxes } from "../../answers/find/boxes.js";
import { findAnswer } from "../../answers/find-answer.js";
import { compareAnswers } from "../../answers/match.js";
import { optionText } from "../../drama/annotations/candidates.js";
import { BLOCK_START } from "../../memento/format.js";
import { tagsOf } from "../../memento/traces/separate.js";
import type { Generation } from "../../runs/drawer.js";
import { RowError } from "../../support/errors.js";
import type { Verdict } from "../items.js";
import { findCode, type Grade } from "./code.js";
import type { Problem } from "./problem.js";

export interface Mark {
  verdict: Verdict;
  /** What the response states: an expression, a letter or a program. */
  answer: string | null;
}

const UNPARSED: Mark = { verdict: "unparsed", answer: null };

export async function markResponse(generation: Generation, problem: Problem, grade: Grade | undefined): Promise<Mark> {
  const reply = afterThinking(generation.response);
  const { gold } = problem;
  if (gold === null) return markCode(findCode(reply), grade);
  // Where a response was cut off, its last number is wherever the working had got to.
  if (generation.isCutOff && !lastBoxes(reply)) return UNPARSED;
  if (problem.kind === "choice") {
    const letter = await letterOf(reply, problem.options);
    return letter === undefined ? UNPARSED : { verdict: letter === gold ? "correct" : "wrong", answer: letter };
  }
  const answer = findAnswer(reply);
  if (answer === undefined) return UNPARSED;
  const verdicts = { same: "correct", different: "wrong", undecided: "unparsed" } as const;
  return { verdict: verdicts[await compareAnswers(gold, answer)], answer };
}

/** Thinking that is never closed leaves no answer. */
function afterThinking(response: string): string {
  const close = tagsOf(response)?.[1] ?? (response.trimStart().startsWith(BLOCK_START) ? "</think>" : undefined);
  if (close === undefined) return response;
  const end = response.lastIndexOf(close);
  return end === -1 ? "" : response.slice(end + close.length).replace(/<\|(?:begin|end)_of_solution\|>/g, "");
}

async function letterOf(reply: string, options: readonly string[]): Promise<string | undefined> {
  const stated = findAnswer(reply);
  if (stated === undefined || !lastBoxes(reply)) return readChoice(reply, options) ?? readChoice(stated ?? "", options);
  const letter = readChoice(stated, options);
  if (letter !== undefined) return letter;
  // The box may hold an option's value in other notation.
  for (const option of options) if ((await compareAnswers(optionText(option), stated)) === "same") return option[0];
  return undefined;
}

function markCode(code: string | undefined, grade: Grade | undefined): Mark {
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
