import { readChoice } from "../../answers/choice.js";
import { bareGold } from "../../answers/find-answer.js";
import { describeFields, field, firstField, type Row, structured } from "../../datasets/rows.js";
import { LETTERS, lettered, optionText, readCandidates } from "../../drama/annotations/candidates.js";
import type { Turn } from "../../memento/traces/chat-shapes.js";
import { problemOf, scalar } from "../../memento/traces/read-traces.js";
import { RowError } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { excerpt } from "../../support/text.js";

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

const MAX_PROBLEM_CHARS = 4_000_000;
const MAX_GOLD_CHARS = 1000;

export function goldPathOf(row: Row, { goldField }: ProblemFields): string | undefined {
  return firstField(row, goldField ? [goldField] : GOLD_FIELDS)?.path;
}

/** Throws a `RowError` for a row that cannot be marked. `context` is the turns before a saved response. */
export function readProblem(row: Row, fields: ProblemFields, context?: Turn[]): Problem {
  const named = fields.problemField ?? (field(row, CODE_PROBLEM) === undefined ? undefined : CODE_PROBLEM);
  const text = problemOf(row, context, named).problem.replaceAll("\r\n", "\n").trim().toWellFormed();
  if (text.length > MAX_PROBLEM_CHARS)
    throw new RowError("too_large", "Its problem is over 4,000,000 characters. Shorten or remove it.");
  const isCode = [field(row, "domain"), field(row, "type")].some((kind) => /^cod(?:e|ing)$/i.test(String(kind)));
  const path = goldPathOf(row, fields);
  const gold = path === undefined ? undefined : goldText(field(row, path));
  // A question about code may have a plain answer. One of several lines is a program.
  if (!fields.goldField && (named === CODE_PROBLEM || isCode) && (!gold || gold.includes("\n"))) {
    const starter = scalar(field(row, "starter_code"));
    const whole = starter ? `${text}\n\nStarter code:\n\`\`\`python\n${starter}\n\`\`\`` : text;
    return { kind: "code", text: whole, options: [], gold: null };
  }
  if (!gold)
    throw new RowError(
      "no_gold",
      `No gold answer was found. Fill it in, or name its field with --gold-field (it has: ${describeFields(row)}).`,
    );
  const choice = gpqaChoice(row, text, gold) ?? listedChoice(row, gold);
  if (choice) return { kind: "choice", text: withOptions(text, choice.options), ...choice };
  const letter = /^\(?([A-J])\)?\.?$/.exec(gold)?.[1];
  const hasOptions = ["A", "B"].every((each) => new RegExp(`(?<![\\p{L}\\d])${each}[.):]`, "u").test(text));
  if (letter && hasOptions) return { kind: "choice", text, options: [], gold: letter };
  const bare = bareGold(gold);
  if (bare.length <= MAX_GOLD_CHARS) return { kind: "math", text, options: [], gold: bare };
  throw new RowError(
    "bad_gold",
    `Its "${path}" is long, and marks no final answer. Put that in \\boxed{}, or name a field that has it with --gold-field.`,
  );
}

/** Names a problem in any file and any run. */
export function keyOf({ text }: Problem, id: string): string {
  return hashOf(text === "" ? { id } : text.replace(/\s+/g, " ")).slice(0, 16);
}

function goldText(value: unknown): string | undefined {
  // Text that only looks like a list, such as the interval [1, 2], stays as it is.
  const list = Array.isArray(value) || /^\s*\[\s*"/.test(String(value)) ? structured(value) : undefined;
  const text = Array.isArray(list)
    ? list.map(scalar).join(", ")
    : typeof value === "boolean"
      ? `${value}`
      : scalar(value);
  return text === null || /^(?:nan|null|<NA>|#N\/A)$/i.test(text) ? undefined : text.replaceAll("\r\n", "\n");
}

/** GPQA lists the right option first, so the order is shuffled, in the same way for every run. */
function gpqaChoice(row: Row, question: string, gold: string): Pick<Problem, "options" | "gold"> | undefined {
  const wrong = [1, 2, 3].flatMap((number) => scalar(field(row, `incorrect_answer_${number}`)) ?? []);
  if (wrong.length === 0) return undefined;
  const shuffled = [gold, ...wrong]
    .map((text, at) => ({ text, isRight: at === 0, rank: hashOf([question.replace(/\s+/g, " "), at]) }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1));
  return {
    options: lettered(shuffled.map(({ text }) => text)),
    gold: LETTERS[shuffled.findIndex((one) => one.isRight)],
  };
}

function listedChoice(row: Row, gold: string): Pick<Problem, "options" | "gold"> | undefined {
  const found = structured(firstField(row, ["choices.text", "options", "choices", "candidates"])?.value);
  const columns = [...LETTERS].flatMap((letter) => scalar(field(row, letter)) ?? []);
  // A saved API reply has `choices` too.
  if (Array.isArray(found) && found.some((option) => typeof option === "object")) return undefined;
  const options = readCandidates(found ?? (columns.length > 2 ? columns : []));
  if (options.length === 0) return undefined;
  const byText = options.findIndex((option) => optionText(option) === gold);
  const isIndex = /^\d$/.test(gold) && Number(gold) <= options.length;
  // MMLU counts its options from 0.
  if (isIndex && field(row, "subject") !== undefined && Number(gold) < options.length)
    return { options, gold: LETTERS[Number(gold)] };
  const letter = /^[A-J]$/.test(gold) ? gold : byText >= 0 ? LETTERS[byText] : isIndex ? "" : readChoice(gold, options);
  if (letter && LETTERS.indexOf(letter) < options.length) return { options, gold: letter };
  const reason = isIndex ? "may count the options from 0 or from 1" : "is none of its options";
  throw new RowError("bad_gold", `Its gold answer, "${excerpt(gold)}", ${reason}. Give the option's letter.`);
}

function withOptions(text: string, options: readonly string[]): string {
  const isListed = (option: string): boolean =>
    [". ", ") ", ": "].some((mark) => text.includes(`${option[0]}${mark}${optionText(option)}`));
  return text === "" || options.every(isListed) ? text : `${text}\n\n${options.join("\n")}`;
}
