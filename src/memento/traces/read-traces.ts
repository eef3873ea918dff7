import { describeFields, field, firstField, type InputRow, type Row } from "../../datasets/rows.js";
import type { PlannedRow } from "../../jobs/job.js";
import { type Fault, RowError, rowFaultOrThrow } from "../../support/errors.js";
import { listNotes } from "../rows/notes.js";
import { type ProblemText, parseTurns, requireText, type Turn, turnsToProblem } from "./chat-shapes.js";
import { FIELDS } from "./fields.js";
import { findOutputs, type RowOutputs } from "./find-outputs.js";
import { isTextList, listField } from "./memento-shapes.js";
import { splitThinking, UNCLEAR_TEXT } from "./split-thinking.js";
import type { Output, Trace } from "./trace.js";
import type { TraceOptions } from "./trace-options.js";

/** About a million tokens. */
const MAX_TRACE_CHARS = 4_000_000;

/** Reads a row's traces, one for each of its generations. `ordinal` is the row's number, used if it has no id. */
export function readTraces(input: InputRow, ordinal: number, options: TraceOptions): PlannedRow<Trace>[] {
  const { place, progress } = input;
  const id = readRowId(input, ordinal, options.idField);
  if ("fault" in input) return [{ id, place, progress, fault: input.fault }];
  const failed = (fault: Fault): { fault: Fault } | { skip: string } =>
    fault.cause === UNCLEAR_TEXT && options.untagged === "skip" ? { skip: "untagged" } : { fault };

  let found: RowOutputs;
  try {
    found = findOutputs(input.row, options);
  } catch (error) {
    return [{ id, place, progress, ...failed(rowFaultOrThrow(error)) }];
  }
  return found.outputs.map((output, index) => {
    const head = { id: found.outputs.length > 1 ? `${id}#${index + 1}` : id, place, progress };
    try {
      return { ...head, unit: toTrace(input.row, found, output, options) };
    } catch (error) {
      return { ...head, ...failed(rowFaultOrThrow(error)) };
    }
  });
}

export function readRowId(input: InputRow, ordinal: number, idField?: string): string {
  const id = "row" in input ? scalarText(firstField(input.row, idField ? [idField] : FIELDS.id)?.value) : null;
  return id ?? `row-${ordinal}`;
}

/** Reads a row's problem, from the turns before the output or from a field of its own. */
export function readProblemText(row: Row, context?: Turn[], problemField?: string): ProblemText {
  // Prefer the turns, which are what the model saw. A field beside them, such as `instruction`, may be only a label.
  const fromTurns = turnsToProblem(problemField ? [] : (context ?? []));
  if (fromTurns.problem !== "" || fromTurns.unread.length > 0) return fromTurns;
  for (const path of problemField ? [problemField] : [...FIELDS.problem, ...FIELDS.request]) {
    const value = field(row, path);
    const turns = parseTurns(value);
    if (turns) return turnsToProblem(turns);
    if (typeof value !== "string") continue;
    // Alpaca rows split the problem in two.
    const input = path === "instruction" && !problemField ? field(row, "input") : undefined;
    const problem = typeof input === "string" && input !== value ? `${value}\n\n${input}` : value;
    return { problem, isMultiTurn: false, unread: [] };
  }
  const question = parseTurns(firstField(row, FIELDS.turns)?.value)?.filter(({ role }) => role !== "assistant");
  return turnsToProblem(problemField ? [] : (question ?? []));
}

function toTrace(row: Row, found: RowOutputs, output: Output, options: TraceOptions): Trace {
  const { problem: question, isMultiTurn, unread } = readProblemText(row, found.context, options.problemField);
  const { thinking, answer } = splitThinking(output, options, question);
  requireText(unread, "problem");
  // A conversation already has all that the model saw, so choices are added only to a problem field.
  const problem = found.context ? question : withChoices(question, listField(row, "choices", "options"));
  if (problem.trim() === "" && (options.problemField || !found.lacksProblem)) throw noProblemError(row);
  const texts = [problem, thinking, answer];
  if (texts.some((text) => text.length > MAX_TRACE_CHARS)) {
    throw new RowError(
      "too_large",
      `It is over ${MAX_TRACE_CHARS.toLocaleString("en-US")} characters. Split or remove it.`,
    );
  }
  if (!texts.every((text) => text.isWellFormed())) {
    throw new RowError(
      "bad_text",
      "It holds half of a Unicode surrogate pair, which no dataset file can store. Remove it.",
    );
  }

  const level = scalarText(field(row, "difficulty"));
  const difficulty = Number(level?.normalize("NFKC") ?? Number.NaN);
  const notes = {
    no_problem: problem.trim() === "",
    no_answer: answer === "",
    multi_turn: isMultiTurn,
    system_dropped: found.context?.some(({ role, text }) => role === "system" && text.trim() !== "") ?? false,
    difficulty_dropped: level !== null && level !== "NaN" && !Number.isSafeInteger(difficulty),
  };
  return {
    problem,
    thinking,
    answer,
    domain: scalarText(field(row, "domain")),
    source: scalarText(field(row, "source")),
    difficulty: Number.isSafeInteger(difficulty) ? difficulty : null,
    notes: listNotes(notes),
  };
}

export function noProblemError(row: Row): RowError {
  const remedy = `Fill it in, or name its field with --problem-field (it has: ${describeFields(row)}).`;
  return new RowError("no_problem", `No problem was found. ${remedy}`);
}

/** Appends a multiple-choice row's options to its problem, since the reasoning may refer to "option B". */
function withChoices(problem: string, choices: unknown[] | undefined): string {
  if (problem.trim() === "" || !isTextList(choices) || choices.every((choice) => problem.includes(choice)))
    return problem;
  const isLettered = choices.every((choice) => /^\(?[A-Z][.):]/.test(choice));
  const lines = choices.map((choice, at) =>
    isLettered || at >= 26 ? choice : `${String.fromCharCode(65 + at)}. ${choice}`,
  );
  return `${problem}\n\n${lines.join("\n")}`;
}

/** A string or number as trimmed text; null for any other value. */
export function scalarText(value: unknown): string | null {
  const isScalar = typeof value === "string" || typeof value === "bigint" || Number.isFinite(value);
  return isScalar ? String(value).trim().toWellFormed() : null;
}
