import { readRows } from "../../datasets/read-rows.js";
import { type InputReview, reviewSkipReason } from "../../datasets/review/review-filter.js";
import { firstField, type Row } from "../../datasets/rows.js";
import type { Source } from "../../datasets/source.js";
import type { RowLedger } from "../../jobs/output/row-ledger.js";
import { RowError, rowFaultOrThrow } from "../../support/errors.js";
import type { TrainSettings } from "../../training/options.js";
import type { TrainingRow } from "../../training/recipe.js";
import { findGoldField, GOLD_FIELDS, type ProblemFields, readProblem } from "../eval/problem.js";
import { formatQuestion, type ProblemPrompts } from "../eval/problem-prompts.js";
import { formatControl, readTrainable } from "../export/prepare-row.js";
import { formatResponse } from "../format.js";
import { findTraceReview, withEditedMementos } from "../rows/review.js";
import { FIELDS, KNOWN_FIELDS } from "../traces/fields.js";
import { readBlockColumns } from "../traces/memento-shapes.js";
import { readRowId } from "../traces/read-traces.js";

/** Returns a row's texts for the Python trainer, or `{ skip }` with the reason to leave the row out. */
type RowReader = (row: Row) => Record<string, string>;

/** Reads SFT rows of reasoning with summaries (mementos). A control run also gets `plain`, the response without them. */
export function traceReader(isControl: boolean, review: InputReview, acceptedOnly: boolean): RowReader {
  return (row) => {
    const reviewed = findTraceReview(review, row);
    const skip = reviewSkipReason(reviewed, acceptedOnly);
    if (skip) return { skip };
    const hasReasoning =
      firstField(row, [...FIELDS.response, ...FIELDS.turns, ...FIELDS.thinking]) ?? readBlockColumns(row);
    if (!hasReasoning && findGoldField(row, {}))
      throw new RowError("no_blocks", "It has an answer, but no reasoning. To train on problems, add --stage rl.");
    const memento = withEditedMementos(readTrainable(row), reviewed?.edits ?? {});
    const texts = {
      problem: memento.problem,
      response: formatResponse(memento),
      ...(isControl && { plain: formatControl(memento) }),
    };
    // A tokenizer refuses half of a surrogate pair.
    return Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, text.toWellFormed()]));
  };
}

/** Reads problems for RL, prompted as in `memento eval`. `reference` comes back with each rollout, for grading. */
export function problemReader(fields: ProblemFields, prompts: ProblemPrompts): RowReader {
  return (row) => {
    const problem = readProblem(row, fields);
    if (problem.text === "")
      throw new RowError("no_problem", "No problem was found. Name its field with --problem-field.");
    if (problem.gold === null)
      throw new RowError("no_gold", "It is a code problem, and no code is run. RL takes maths and multiple choice.");
    return { problem: formatQuestion(problem, prompts), reference: JSON.stringify({ ...problem, text: "" }) };
  };
}

export async function* readTrainingRows(
  sources: Source[],
  read: RowReader,
  ledger: RowLedger,
  settings: TrainSettings & ProblemFields,
): AsyncGenerator<TrainingRow> {
  const named = [settings.problemField, settings.goldField].flatMap((name) => name ?? []);
  let ordinal = 0;
  for await (const input of readRows(sources, { ...settings, expected: [...named, ...KNOWN_FIELDS, ...GOLD_FIELDS] })) {
    const [id, place] = [readRowId(input, ++ordinal), input.place];
    try {
      const texts = "row" in input ? read(input.row) : {};
      if ("fault" in input) ledger.failed(id, place, input.fault);
      else if ("skip" in texts) ledger.skipped(texts.skip);
      else yield { id, place, ...texts };
    } catch (error) {
      ledger.failed(id, place, rowFaultOrThrow(error));
    }
  }
}
