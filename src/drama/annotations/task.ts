import { firstField, type Row } from "../../datasets/rows.js";
import { LETTERS, optionText, readCandidates } from "../../evaluation/answers/candidates.js";
import { normalizeWords, readChoice } from "../../evaluation/answers/choice.js";
import { RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { inferTaskType, parseTaskType, type TaskType } from "../task/task-type.js";
import { readText } from "./clip.js";

/** What a row asks, and the reference reply. */
export interface Task {
  type: TaskType;
  question: string;
  /** The options, labelled `A. `, `B. ` and so on. Empty unless the type is MC (multiple choice). */
  options: string[];
  /** For MC, a capital letter. */
  answer: string;
  thinking: string | undefined;
  /** The caption as written. In a test row it may also hold highlights and a summary. */
  caption: string | undefined;
}

/** Each task type as the M-Drama dataset's `q_type` column spells it. OE is open-ended. */
export const Q_TYPES: Record<TaskType, string> = { MC: "MC", OE: "OE", SUMMARY: "summary" };

/** Throws a `RowError` if the row's question cannot be asked or graded. */
export function parseTask(row: Row): Task {
  const question = readText(row, ["question"]);
  const written = readText(row, ["answer"]);
  if (question === undefined) throw new RowError("no_question", "Its question is empty.");
  if (written === undefined) throw new RowError("no_answer", "Its answer is empty.");
  const label = readText(row, ["q_type"]);
  if (label !== undefined && !parseTaskType(label))
    throw new RowError("bad_q_type", `Its q_type is "${excerpt(label)}". Write MC, OE or summary.`);
  const options = readCandidates(firstField(row, ["candidates", "options"])?.value);
  const type = inferTaskType([label, options.length > 0 && "MC", readText(row, ["task_type"])], written);
  if (type === "MC" && options.length === 0)
    throw new RowError("bad_options", "It is multiple choice, but has no candidates.");
  if (type !== "MC" && options.length > 0)
    throw new RowError("bad_options", `Its q_type is ${label}, but it has candidates.`);
  const answer = type === "MC" ? toOptionLetter(written, options) : written;
  const thinking = readText(row, ["thinking"]);
  return { type, question, options, answer, thinking, caption: readText(row, ["caption"]) };
}

/** Accepts only a letter, an option's text, or both. This is stricter than the parsing of a model's answer. */
function toOptionLetter(answer: string, options: string[]): string {
  const letter = readChoice(answer, options) ?? "";
  const option = letter === "" ? undefined : options[LETTERS.indexOf(letter)];
  if (option && [letter, option, optionText(option)].map(normalizeWords).includes(normalizeWords(answer)))
    return letter;
  const last = LETTERS[options.length - 1];
  throw new RowError("answer_not_an_option", `Its answer, "${excerpt(answer)}", is none of the options A to ${last}.`);
}
