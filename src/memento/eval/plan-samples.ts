import { readRows } from "../../datasets/read-rows.js";
import { describeFields, describePlace, firstField, type InputRow, type Place } from "../../datasets/rows.js";
import type { Source } from "../../datasets/source.js";
import { MAX_SAMPLES } from "../../evaluation/statistics/pass-at-k.js";
import type { Generation } from "../../jobs/calls/sampler.js";
import type { Planned } from "../../jobs/job.js";
import { faultOf, RecapkitError, RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { KNOWN_FIELDS } from "../traces/fields.js";
import { idOf, scalar } from "../traces/read-traces.js";
import { type CodeGrade, type CodeGrades, gradesInRow, MAX_CODE_ROW_CHARS } from "./code.js";
import type { MementoEvalSettings } from "./options.js";
import { CODE_PROBLEM, GOLD_FIELDS, type Problem, problemKey, readProblem } from "./problem.js";
import { readSavedGenerations } from "./saved.js";

/** One response to one problem. */
export interface SampleUnit {
  id: string;
  key: string;
  problem: Problem;
  sample: number;
  /** Absent where it is to be generated, or failed in the run that saved it. */
  saved?: Generation;
  grade?: CodeGrade;
  /** Whose the saved response is, where its row says. */
  model?: string;
}

interface Seen {
  id: string;
  place: Place;
  gold: string | null;
  samples: number;
}

/** With a model, `samples` units for each problem. With none, one for each saved response, wherever its row stands. */
export async function* planSamples(
  sources: readonly Source[],
  settings: MementoEvalSettings & { samples: number },
  grades: CodeGrades | undefined,
  signal: AbortSignal,
): AsyncGenerator<Planned<SampleUnit>> {
  const { problemField, goldField, responseField, encoding } = settings;
  const named = [problemField, goldField, responseField].flatMap((name) => name ?? []);
  const expected = [...named, ...KNOWN_FIELDS, ...GOLD_FIELDS, CODE_PROBLEM];
  const seen = new Map<string, Seen>();
  let ordinal = 0;
  for await (const input of readRows(sources, { encoding, expected, signal, maxRowChars: MAX_CODE_ROW_CHARS })) {
    if (settings.model && seen.size === settings.limit) return;
    const head = { id: problemIdOf(input, ++ordinal, settings.idField), place: input.place, progress: input.progress };
    if ("fault" in input) {
      yield { ...head, fault: input.fault };
      continue;
    }
    try {
      const { generations, context } = settings.model ? {} : readSavedGenerations(input.row, settings);
      const problem = readProblem(input.row, settings, generations && { context });
      const model = (generations && scalar(firstField(input.row, ["model", "model_name"])?.value)) ?? undefined;
      if (problem.text === "" && (settings.model || problemField))
        throw new RowError(
          "no_problem",
          `No problem was found. Fill it in, or name its field with --problem-field (it has: ${describeFields(input.row)}).`,
        );
      const key = problemKey(problem, head.id);
      const first = seen.get(key) ?? { id: head.id, place: head.place, gold: problem.gold, samples: 0 };
      // Further responses to the first problems may stand anywhere.
      if (first.samples === 0 && seen.size === settings.limit) continue;
      requireAgreement(first, problem, generations?.length ?? 0);
      seen.set(key, first);
      if (!generations && first.samples > 0) {
        yield { ...head, skip: "duplicate_problem" };
        continue;
      }
      const ownGrades = generations && gradesInRow(input.row);
      for (let at = 0; at < (generations?.length ?? settings.samples); at++) {
        const sample = first.samples++;
        const grade = grades?.get(first.id)?.[sample] ?? (ownGrades?.[at] && { passed: ownGrades[at].passed });
        yield { ...head, unit: { id: first.id, key, problem, sample, saved: generations?.[at], grade, model } };
      }
    } catch (error) {
      yield { ...head, fault: faultOf(error) };
    }
  }
  if (ordinal === 0) throw new RecapkitError("no_rows", `${sources.map(({ name }) => name).join(", ")} holds no rows.`);
}

/** LiveCodeBench's grader needs its own ids, and GPQA has another name for them. */
function problemIdOf(input: InputRow, ordinal: number, idField: string | undefined): string {
  const own = "row" in input ? firstField(input.row, ["question_id", "record_id"])?.path : undefined;
  return idOf(input, ordinal, idField ?? own);
}

function requireAgreement(first: Seen, { gold }: Problem, more: number): void {
  if (first.gold !== gold)
    throw new RowError(
      "conflicting_gold",
      `The same problem has the gold answer "${excerpt(String(first.gold))}" at ${describePlace(first.place)}, and "${excerpt(String(gold))}" here. Make them agree.`,
    );
  if (more > 0 && first.samples + more > MAX_SAMPLES)
    throw new RowError("too_large", `Its problem has over ${MAX_SAMPLES} responses, which is the limit.`);
}
