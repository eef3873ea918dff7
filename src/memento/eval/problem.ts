import { describeFields, field, firstField, type Row } from "../../datasets/rows.js";
import { bareGold } from "../../evaluation/answers/find-answer.js";
import { RowError } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { requireText, type Turn } from "../traces/chat-shapes.js";
import { CODE_PROBLEM } from "../traces/fields.js";
import { readProblemText, scalarText } from "../traces/read-traces.js";
import { gpqaChoice, listedChoice, withOptions } from "./choices.js";
import { readGoldText } from "./gold-text.js";

export type ProblemKind = "math" | "choice" | "code";

export interface Problem {
  kind: ProblemKind;
  /** Includes any options or starter code. Empty where saved responses come without their problem. */
  text: string;
  /** Each option starts with `A. `, `B. ` and so on. */
  options: string[];
  /** The right answer: a letter for multiple choice, and null for code. */
  gold: string | null;
}

export interface ProblemFields {
  problemField?: string;
  goldField?: string;
}

/** Fields for the gold answer. Unambiguous names come first, since beside them `answer` may be a model's own. */
export const GOLD_FIELDS = `gold gold_answer ground_truth reward_model.ground_truth ground_truth_answer gt gt_answer
  expected_answer correct_answer reference_answer gtruth_answer answer final_answer answer_key target
  label solution`.split(/\s+/);

/** SVAMP and reading-comprehension sets keep the passage in a separate field. */
const PASSAGE_FIELDS = ["body", "passage"];
const MAX_PROBLEM_CHARS = 4_000_000;
const MAX_GOLD_CHARS = 1000;

export function findGoldField(row: Row, { goldField }: ProblemFields): string | undefined {
  return firstField(row, goldField ? [goldField] : GOLD_FIELDS)?.path;
}

/**
 * Reads a row's problem and gold answer, or throws a `RowError` if it cannot be graded. `saved` is given for a row with
 * saved responses, and holds the chat turns before them.
 */
export function readProblem(row: Row, fields: ProblemFields, saved?: { context?: Turn[] }): Problem {
  const problemPath = fields.problemField ?? (field(row, CODE_PROBLEM) === undefined ? undefined : CODE_PROBLEM);
  const { problem, unread: nonTextParts } = readProblemText(row, saved?.context, problemPath);
  // A saved response can be graded even if its problem is not text.
  if (!saved) requireText(nonTextParts, "problem");
  const question = problem.trim();
  const passage = problemPath || saved?.context ? null : scalarText(firstField(row, PASSAGE_FIELDS)?.value);
  const fullQuestion = passage && question && !question.includes(passage) ? `${passage}\n\n${question}` : question;
  const text = fullQuestion.replaceAll("\r\n", "\n").toWellFormed();
  if (text.length > MAX_PROBLEM_CHARS)
    throw new RowError("too_large", "Its problem is over 4,000,000 characters. Shorten or remove it.");
  const isCode = [field(row, "domain"), field(row, "type")].some((kind) => /^cod(?:e|ing)$/i.test(String(kind)));
  const path = findGoldField(row, fields);
  const gold = path === undefined ? undefined : readGoldText(field(row, path), text);
  // A question about code may have a plain answer. A gold answer of several lines is taken to be a program.
  if (!fields.goldField && (problemPath === CODE_PROBLEM || isCode) && (!gold || gold.includes("\n"))) {
    const starter = scalarText(field(row, "starter_code"));
    const withStarter = starter ? `${text}\n\nStarter code:\n\`\`\`python\n${starter}\n\`\`\`` : text;
    return { kind: "code", text: withStarter, options: [], gold: null };
  }
  if (!gold)
    throw new RowError(
      "no_gold",
      `${fields.goldField ? `It has nothing in "${fields.goldField}"` : "No gold answer was found"}. Fill it in, or name its field with --gold-field (it has: ${describeFields(row)}).`,
    );
  const isLetterGiven = fields.goldField !== undefined && /^[A-D]$/.test(gold) && saved !== undefined;
  const choice = isLetterGiven
    ? listedChoice(row, gold)
    : (gpqaChoice(row, text, gold, saved !== undefined) ?? listedChoice(row, gold));
  if (choice) return { kind: "choice", text: withOptions(text, choice.options), ...choice };
  const letter = /^\(?([A-J])\)?\.?$/.exec(gold)?.[1];
  const hasOptions = ["A", "B"].every((each) => new RegExp(`(?<![\\p{L}\\d])${each}[.):]`, "u").test(text));
  if (letter && hasOptions) return { kind: "choice", text, options: [], gold: letter };
  if (letter && !saved && !new RegExp(`(?<![A-Za-z])${letter}(?![a-z])`).test(text))
    throw new RowError(
      "no_options",
      `Its gold answer is the letter ${letter}, but it has no options. Put them in a list named options, or in columns A, B, C and D (it has: ${describeFields(row)}).`,
    );
  const bare = bareGold(gold);
  if (bare.length <= MAX_GOLD_CHARS) return { kind: "math", text, options: [], gold: bare };
  throw new RowError(
    "bad_gold",
    `Its "${path}" is long, and marks no final answer. Put that in \\boxed{}, or name a field that has it with --gold-field.`,
  );
}

/** Identifies a problem across files and runs by its text. */
export function problemKey({ text }: Problem, id: string): string {
  return hashOf(text === "" ? { id } : text.replace(/\s+/g, " ")).slice(0, 16);
}
