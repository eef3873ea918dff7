import { readRows } from "../../datasets/read-rows.js";
import { describePlace, firstField, type InputRow, type Place } from "../../datasets/rows.js";
import type { Source } from "../../datasets/source.js";
import { MAX_SAMPLES } from "../../evaluation/statistics/pass-at-k.js";
import type { Generation } from "../../jobs/calls/sampler.js";
import type { PlannedRow } from "../../jobs/job.js";
import { RecapkitError, RowError, rowFaultOrThrow } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { CODE_PROBLEM, KNOWN_FIELDS } from "../traces/fields.js";
import { noProblemError, readRowId, scalarText } from "../traces/read-traces.js";
import { type CodeGrade, type CodeGrades, gradesInRow, MAX_CODE_ROW_CHARS } from "./code.js";
import type { MementoEvalSettings } from "./options.js";
import { GOLD_FIELDS, type Problem, problemKey, readProblem } from "./problem.js";
import { readSavedGenerations } from "./saved-responses.js";

/** The evaluation's unit of work: one response to one problem, numbered by `sample`. */
export interface SampleUnit {
  id: string;
  /** A hash of the problem, which its samples share. */
  key: string;
  problem: Problem;
  sample: number;
  /** The saved response. Absent if it is to be generated, or if it failed in the run that saved it. */
  saved?: Generation;
  grade?: CodeGrade;
  /** The model that wrote the saved response, if its row says. */
  model?: string;
}

/** The first row of a problem, and the number of samples planned for it so far. */
interface SeenProblem {
  id: string;
  place: Place;
  gold: string | null;
  samples: number;
}

/** Plans `samples` units for each problem, or with no model, one for each saved response. */
export async function* planSamples(
  sources: readonly Source[],
  settings: MementoEvalSettings & { samples: number },
  grades: CodeGrades | undefined,
  signal: AbortSignal,
): AsyncGenerator<PlannedRow<SampleUnit>> {
  const { problemField, goldField, responseField, encoding } = settings;
  const named = [problemField, goldField, responseField].flatMap((name) => name ?? []);
  const expected = [...named, ...KNOWN_FIELDS, ...GOLD_FIELDS, CODE_PROBLEM];
  const seen = new Map<string, SeenProblem>();
  let ordinal = 0;
  for await (const input of readRows(sources, { encoding, expected, signal, maxRowChars: MAX_CODE_ROW_CHARS })) {
    if (settings.model && seen.size === settings.limit) return;
    const { place, progress } = input;
    const origin = { id: readProblemId(input, ++ordinal, settings.idField), place, progress };
    if ("fault" in input) {
      yield { ...origin, fault: input.fault };
      continue;
    }
    try {
      const { generations, context } = settings.model ? {} : readSavedGenerations(input.row, settings);
      const problem = readProblem(input.row, settings, generations && { context });
      const model = (generations && scalarText(firstField(input.row, ["model", "model_name"])?.value)) ?? undefined;
      if (problem.text === "" && (settings.model || problemField)) throw noProblemError(input.row);
      const key = problemKey(problem, origin.id);
      const first = seen.get(key) ?? { id: origin.id, place, gold: problem.gold, samples: 0 };
      // Reading continues past the limit, since later rows may hold more responses to the first problems.
      if (first.samples === 0 && seen.size === settings.limit) continue;
      requireAgreement(first, problem, generations?.length ?? 0);
      seen.set(key, first);
      if (!generations && first.samples > 0) {
        yield { ...origin, skip: "duplicate_problem" };
        continue;
      }
      const rowGrades = generations && gradesInRow(input.row);
      for (let at = 0; at < (generations?.length ?? settings.samples); at++) {
        const sample = first.samples++;
        const grade = grades?.get(first.id)?.[sample] ?? (rowGrades?.[at] && { passed: rowGrades[at].passed });
        yield { ...origin, unit: { id: first.id, key, problem, sample, saved: generations?.[at], grade, model } };
      }
    } catch (error) {
      yield { ...origin, fault: rowFaultOrThrow(error) };
    }
  }
  if (ordinal === 0) throw new RecapkitError("no_rows", `${sources.map(({ name }) => name).join(", ")} holds no rows.`);
}

/** Prefers LiveCodeBench's `question_id`, which its grader needs, or GPQA's `record_id`, to the usual id fields. */
function readProblemId(input: InputRow, ordinal: number, idField: string | undefined): string {
  const idPath = "row" in input ? firstField(input.row, ["question_id", "record_id"])?.path : undefined;
  return readRowId(input, ordinal, idField ?? idPath);
}

function requireAgreement(first: SeenProblem, { gold }: Problem, addedSamples: number): void {
  if (first.gold !== gold)
    throw new RowError(
      "conflicting_gold",
      `The same problem has the gold answer "${excerpt(String(first.gold))}" at ${describePlace(first.place)}, and "${excerpt(String(gold))}" here. Make them agree.`,
    );
  if (addedSamples > 0 && first.samples + addedSamples > MAX_SAMPLES)
    throw new RowError("too_large", `Its problem has over ${MAX_SAMPLES} responses, which is the limit.`);
}
