import { ITEMS_FILE, RESULTS_FILE, SAMPLES_FILE } from "../../../evaluation/items.js";
import type { Job, PlannedRow } from "../../../jobs/job.js";
import { snakeCased } from "../../../support/options/declare.js";
import { resumeRules } from "../../../support/options/resume.js";
import { estimateExtraction, extractorFor, graphPromptHash } from "../caption-score.js";
import { dramaEval } from "../definition.js";
import { type ScorerConfig, toScorerConfig } from "../job-scorer.js";
import { type DramaEvalSettings, dramaEvalOptions } from "../options.js";
import type { DramaEvalReport } from "../report.js";
import type { ScorerNames } from "../scorer-names.js";
import { CaptionsFold } from "./captions-fold.js";
import { CAPTIONS_MAP, type CaptionsConfig, type CaptionUnit, type ScoredPrediction } from "./map-captions.js";
import type { CaptionInput } from "./read-captions.js";

export type CaptionsJob = Job<CaptionUnit, CaptionsConfig, ScoredPrediction[], DramaEvalReport>;

/** How many captions are scored at once: enough to fill the classifier's batches, which a server takes several of. */
export function captionsInFlight({ classifierUrl, threads }: ScorerConfig): number {
  return classifierUrl ? 64 : 4 * threads;
}

/** Builds the job of `drama eval` for plain rows of reference and predicted captions. */
export function buildCaptionsJob(settings: DramaEvalSettings, captions: CaptionInput, names: ScorerNames): CaptionsJob {
  const [scorer, extractor] = [toScorerConfig(settings), extractorFor(settings)];
  const rules = resumeRules(dramaEvalOptions, settings, { graphPrompt: graphPromptHash(settings) });
  const { input, predictions, ...reported } = rules.settings;
  const faultsOf = (results: ScoredPrediction[]) =>
    results.map((result) => ("fault" in result ? result.fault : undefined));
  const setup = { model: captions.model, fields: captions.fields, settings: snakeCased(reported), names };
  return {
    job: dramaEval.name,
    ...rules,
    outputs: [SAMPLES_FILE, ITEMS_FILE, RESULTS_FILE],
    inputs: captions.files,
    models: extractor.model ? [extractor.model] : [],
    isEvaluation: true,
    embedders: scorer.embedderUrl && scorer.embedder ? [scorer.embedder] : [],
    concurrency: extractor.model ? undefined : captionsInFlight(scorer),
    config: { input: "captions", scorer, extractor, classifierName: names.classifier },
    plan: () => planCaptions(captions, names.caption),
    map: CAPTIONS_MAP,
    rowFaults: faultsOf,
    isResultValid: (_, results) => !faultsOf(results).some(Boolean),
    estimate: (unit) => estimateExtraction(extractor, 1 + unit.predictions.length),
    finish: (folder) => new CaptionsFold(folder, setup),
  };
}

/** Plans one unit for each reference. In the report, each prediction is a row, and a missing one is a failed row. */
async function* planCaptions(
  { items, leftOut }: CaptionInput,
  scoredBy: string | undefined,
): AsyncGenerator<PlannedRow<CaptionUnit>> {
  for (const row of leftOut) yield { ...row, progress: 0 };
  for (const [at, { id, place, samples, ...reference }] of items.entries()) {
    const unit = { ...reference, id, predictions: samples.map(({ prediction }) => prediction), scoredBy };
    const rows = samples.map((sample) => ({ id, place: sample.place }));
    yield { id, place, progress: (at + 1) / items.length, unit, rows };
  }
}
