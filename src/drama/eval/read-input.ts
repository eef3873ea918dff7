import { readEarlierReport } from "../../evaluation/folders.js";
import { RecapkitError } from "../../support/errors.js";
import type { Departure } from "../saga/eval/departures.js";
import { attachPredictions, benchmarkFromPredictions } from "../saga/eval/match-predictions.js";
import { readPredictions } from "../saga/eval/read-predictions.js";
import type { TaskType } from "../task/task-type.js";
import { type InputFiles, predictionPaths } from "./input-files.js";
import type { DramaEvalSettings } from "./options.js";
import type { Benchmark } from "./question.js";
import { readBenchmark } from "./read-benchmark.js";
import type { DramaEvalReport } from "./report.js";

interface Input {
  benchmark: Benchmark;
  files: string[];
  /** How the earlier evaluations that made the saved predictions departed from the SAGA paper's protocol. */
  earlier: Departure[];
}

/** Reads the questions from annotations, from saved predictions, or from both. */
export async function readInput(
  { references: sources, predictions: predictionFiles }: InputFiles,
  settings: DramaEvalSettings,
  types: readonly TaskType[],
): Promise<Input> {
  const { model, out, limit, signal, encoding } = settings;
  const earlier = predictionPaths(settings).flatMap(
    (name) => (readEarlierReport(name, out) as Partial<DramaEvalReport>)?.departures ?? [],
  );
  const all = model ? undefined : await readPredictions(predictionFiles, { signal, encoding });
  const predictions = all && { ...all, saved: all.saved.filter(({ question }) => types.includes(question.type)) };
  const toInput = (benchmark: Benchmark, files: readonly { name: string }[]): Input => {
    requireQuestions(benchmark, types);
    return { benchmark, files: files.map(({ name }) => name), earlier };
  };
  if (predictions && sources.length === 0)
    return toInput(benchmarkFromPredictions(predictions, limit), predictionFiles);
  if (!predictions) return toInput(await readBenchmark(sources, settings, types), sources);
  const predicted = types.filter((type) => predictions.saved.some(({ question }) => question.type === type));
  const benchmark = await readBenchmark(sources, settings, predicted);
  return toInput(attachPredictions(benchmark, predictions, limit === undefined), [...sources, ...predictionFiles]);
}

/** Throws if there is nothing to evaluate, unless rows were unusable, whose own faults explain more. */
function requireQuestions({ clips, unusable, rejected }: Benchmark, types: readonly TaskType[]): void {
  const hasAny = clips.some(({ questions }) => questions.some(({ question }) => types.includes(question.type)));
  if (hasAny || unusable.length > 0) return;
  if (rejected.some(({ question }) => types.includes(question.type)))
    throw new RecapkitError("no_rows", "Every question was rejected in review. See: recapkit view");
  const kinds = types.join(" or ").toLowerCase();
  throw new RecapkitError("no_rows", `The input has no question of type ${kinds}. Check --only and --split.`);
}
