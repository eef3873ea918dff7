import { existsSync } from "node:fs";
import { join } from "node:path";
import { findSources } from "../../datasets/find-sources.js";
import type { Job } from "../../jobs/job.js";
import { loadPrompts } from "../../models/prompts.js";
import { shortHashOf } from "../../support/hash.js";
import { snakeCased } from "../../support/options/declare.js";
import { resumeRules } from "../../support/options/resume.js";
import { PIPELINE_FILE } from "../microsoft/pipeline-results.js";
import { type ModelConfig, PROMPT_NAMES } from "../summarise/model/config.js";
import { callEstimator } from "../summarise/model/estimate.js";
import type { Trace } from "../traces/trace.js";
import { DATASET_FILES, DatasetFold } from "./dataset-fold.js";
import { mementoBuild } from "./definition.js";
import { type BuiltTrace, fitsBlockSize, type MapConfig, TRACE_MAP } from "./map-trace.js";
import { type BuildSettings, buildOptions, chooseScorer, DEFAULT_JUDGE } from "./options.js";
import { planTraces } from "./plan-traces.js";
import type { MementoBuildReport } from "./report.js";
import { describeMethods } from "./rows.js";

/** Describes `memento build` to the job runner: how to list the traces, process each one, and write the dataset. */
export async function buildJob(
  settings: BuildSettings,
): Promise<Job<Trace, MapConfig, BuiltTrace, MementoBuildReport>> {
  // This is undefined without `--model`, when built-in heuristics do the work of the models.
  const modelConfig = toModelConfig(settings);
  const sources = await findSources(settings.input, { ...settings, except: settings.out });
  // Once a folder has pipeline_results.jsonl, later runs keep it up to date.
  const pipelineResults = settings.pipelineResults || existsSync(join(settings.out, PIPELINE_FILE));
  const methods = describeMethods(modelConfig);
  const rules = resumeRules(buildOptions, settings, {
    scorer: modelConfig && chooseScorer(settings),
    judge: modelConfig?.judge,
    // Only the user's own prompts are hashed, so that a folder still resumes after the shipped ones are upgraded.
    prompts: settings.prompts && shortHashOf(modelConfig?.prompts),
  });
  // The report and the card name the input and the models elsewhere.
  const { input, model, scoreModel, compressModel, judgeModel, rewriteModel, scorer, extraBody, ...reportedSettings } =
    rules.settings;
  const segmentation = {
    lambda: settings.variancePenalty,
    minTokens: settings.minBlockTokens,
    meanTokens: settings.meanBlockTokens || undefined,
    maxSentences: settings.maxBlockSize,
  };

  return {
    job: mementoBuild.name,
    ...rules,
    outputs: DATASET_FILES,
    inputs: sources.map(({ name }) => name),
    models: [...new Set(Object.values(modelConfig?.models ?? {}))],
    config: { segmentation, modelConfig },
    plan: (signal) => planTraces(sources, settings, signal),
    map: TRACE_MAP,
    isResultValid: (_, built) => fitsBlockSize(built, segmentation),
    estimate: modelConfig ? callEstimator(modelConfig) : () => [],
    finish: (folder) =>
      new DatasetFold(folder, { ...settings, pipelineResults, methods, settings: snakeCased(reportedSettings) }),
  };
}

function toModelConfig(settings: BuildSettings): ModelConfig | undefined {
  const { model, maxRewrites, scoreThreshold, rejectBelow, contextTokens, maxOutputTokens } = settings;
  if (!model) return undefined;
  const compress = settings.compressModel ?? model;
  return {
    models: {
      ...(chooseScorer(settings) === "model" && { score: settings.scoreModel ?? model }),
      compress,
      judge: settings.judgeModel ?? model,
      rewrite: settings.rewriteModel ?? compress,
    },
    prompts: loadPrompts("memento", PROMPT_NAMES, settings.prompts),
    scoringPasses: settings.twoPassScoring ? 2 : 1,
    judge: settings.judge ?? DEFAULT_JUDGE,
    maxRewrites,
    scoreThreshold,
    rejectBelow,
    contextTokens,
    maxOutputTokens,
  };
}
