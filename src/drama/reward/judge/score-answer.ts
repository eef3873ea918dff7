import { normalizeWords, readChoice } from "../../../evaluation/answers/choice.js";
import { RowError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import type { TaskType } from "../../task/task-type.js";
import type { Judge } from "./model-judge.js";
import { isPromptInjection } from "./prompt-injection.js";

const MAX_ANSWER_CHARS = 20_000;

/** A question's type and its reference answer. */
export interface Expected {
  type: TaskType;
  answer: string;
  question: string | undefined;
  options: string[];
}

/** Why an answer scored 0 without being judged. The rollout is at fault, so this is a score and not a failure. */
export type AnswerNote = "no_answer" | "no_choice" | "answer_too_long" | "speaks_to_judge";

/** Scores an answer from 0 to 1, calling the judge only if no rule decides. Throws a `RowError` if it cannot be scored. */
export async function scoreAnswer(
  answer: string | undefined,
  expected: Expected,
  judge: Judge,
  signal?: AbortSignal,
): Promise<{ value: number; note?: AnswerNote }> {
  const { type, question, options, answer: reference } = expected;
  const wanted = type === "MC" ? readChoice(reference, options) : reference;
  if (reference === "") throw new RowError("no_reference", "The row has no expected answer. Give ground_truth.");
  if (wanted === undefined)
    throw new RowError("bad_reference", `The expected answer, "${excerpt(reference)}", is not a choice's letter.`);
  if (!answer) return { value: 0, note: "no_answer" };
  if (answer.length > Math.max(MAX_ANSWER_CHARS, 2 * reference.length)) return { value: 0, note: "answer_too_long" };
  if (type === "MC") {
    const choice = readChoice(answer, options);
    return choice === undefined ? { value: 0, note: "no_choice" } : { value: Number(choice === wanted) };
  }
  if (answer === reference || (normalizeWords(answer) !== "" && normalizeWords(answer) === normalizeWords(reference)))
    return { value: 1 };
  if (isPromptInjection(answer, reference)) return { value: 0, note: "speaks_to_judge" };
  return { value: await judge({ type, question, reference, answer }, signal) };
}
