import { describeFields, field, firstField, type Row } from "../../datasets/rows.js";
import { bareGold } from "../../evaluation/answers/find-answer.js";
import { RowError } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { requireText, type Turn } from "../traces/chat-shapes.js";
import { problemOf, scalar } from "../traces/read-traces.js";

import { gpqaChoice, listedChoice, withOptions } from "./choices.js";
import { readGoldText } from "./gold-text.js";

export type ProblemKind = "math" | "choice" | "code";

export interface Problem {
  kind: ProblemKind;
  /** With its options, or its starter code. Empty where saved responses come without it. */
  text: string;
  /** Each starts `A. `, `B. ` and so on. */
  options: string[];
  /** For a choice, its letter. Code has none. */
  gold: string | null;
}

export interface ProblemFields {
  problemField?: string;
  goldField?: string;
}

/** The plainest names come first, since beside them `answer` may be a model's own. */
export const GOLD_FIELDS = [
  ...["gold", "gold_answer", "ground_truth", "reward_model.ground_truth", "ground_truth_answer", "gt", "gt_answer"],
  ...[
    "expected_answer",
    "correct_answer",
    "reference_answer",
    "gtruth_answer",
    "answer",
    "final_answer",
    "answer_key",
    "target",
  ],
  ...["label", "solution"],
];
/** LiveCodeBench's name for the problem. */
export const CODE_PROBLEM = "question_content";

/** SVAMP and reading tests keep the facts apart from the question. */
const PASSAGE_FIELDS = ["body", "passage"];
const MAX_PROBLEM_CHARS = 4_000_000;
const MAX_GOLD_CHARS = 1000;

export function findGoldField(row: Row, { goldField }: ProblemFields): string | undefined {
  return firstField(row, goldField ? [goldField] : GOLD_FIELDS)?.path;
}

/** Throws a `RowError` for a row that cannot be marked. `saved` is there if it has responses, with the turns before them. */
export function readProblem(row: Row, fields: ProblemFields, saved?: { context?: Turn[] }): Problem {
  const named = fields.problemField ?? (field(row, CODE_PROBLEM) === undefined ? undefined : CODE_PROBLEM);
  const { problem, unread } = problemOf(row, saved?.context, named);
  // A saved response is marked without its problem.
  if (!saved) requireText(unread, "problem");
  const question = problem.trim();
  const passage = named || saved?.context ? null : scalar(firstField(row, PASSAGE_FIELDS)?.value);
  const asked = passage && question && !question.includes(passage) ? `${passage}\n\n${question}` : question;
  const text = asked.replaceAll("\r\n", "\n").toWellFormed();
  if (text.length > MAX_PROBLEM_CHARS)
    throw new RowError("too_large", "Its problem is over 4,000,000 characters. Shorten or remove it.");
  const isCode = [field(row, "domain"), field(row, "type")].some((kind) => /^cod(?:e|ing)$/i.test(String(kind)));
  const path = findGoldField(row, fields);
  const gold = path === undefined ? undefined : readGoldText(field(row, path), text);
  // A question about code may have a plain answer. One of several lines is a program.
  if (!fields.goldField && (named === CODE_PROBLEM || isCode) && (!gold || gold.includes("\n"))) {
    const starter = scalar(field(row, "starter_code"));
    const whole = starter ? `${text}\n\nStarter code:\n\`\`\`python\n${starter}\n\`\`\`` : text;
    return { kind: "code", text: whole, options: [], gold: null };
  }
  if (!gold)
    throw new RowError(
      "no_gold",
      `${fields.goldField ? `It has nothing in "${fields.goldField}"` : "No gold answer was found"}. Fill it in, or name its field with --gold-field (it has: ${describeFields(row)}).`,
    );
  const isOwnLetter = fields.goldField !== undefined && /^[A-D]$/.test(gold) && saved !== undefined;
  const choice = isOwnLetter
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

/** Names a problem in any file and any run. */
export function problemKey({ text }: Problem, id: string): string {
  return hashOf(text === "" ? { id } : text.replace(/\s+/g, " ")).slice(0, 16);
}
