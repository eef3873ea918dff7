import { findSources } from "../../datasets/find-sources.js";
import { PLOT_FILE } from "../../evaluation/cache-plot.js";
import { requireItems, resolveEvaluationFolders } from "../../evaluation/folders.js";
import { ITEMS_FILE, RESULTS_FILE, SAMPLES_FILE } from "../../evaluation/items.js";
import { isEmptyGeneration } from "../../jobs/calls/sampler.js";
import { type Estimate, estimateJob } from "../../jobs/cost/estimate-job.js";
import type { Job } from "../../jobs/job.js";
import type { RunSettings } from "../../jobs/run.js";
import { runJob } from "../../jobs/run-job.js";
import { defaultThreads } from "../../jobs/work-options.js";
import { RecapkitError } from "../../support/errors.js";
import { shortHashOf } from "../../support/hash.js";
import { flagOf, parseOptions, snakeCased } from "../../support/options/declare.js";
import { resumeRules } from "../../support/options/resume.js";
import { DEFAULT_EVICTION, pickEviction, withEviction } from "../decode/eviction/eviction-options.js";
import { engineOptions, SLOTS } from "../decode/options.js";
import { CODE_FILE, readGrades } from "./code.js";
import { mementoEval } from "./definition.js";
import { resolveGenerationConfig, samplingDepartures, samplingSettings } from "./generation-config.js";
import { RULES_VERSION } from "./grade-response.js";
import { chooseLocalModel, type LocalModel, openLocalModel } from "./local-model.js";
import { estimateSample, type GradedSample, SAMPLE_MAP, type SampleConfig } from "./map-sample.js";
import { DEFAULT_SAMPLES, type MementoEvalOptions, type MementoEvalSettings, mementoEvalOptions } from "./options.js";
import { planSamples, type SampleUnit } from "./plan-samples.js";
import { PRESETS } from "./presets.js";
import type { MementoEvalReport } from "./report.js";
import { ResultsFold } from "./results-fold.js";

type EvalJob = Job<SampleUnit, SampleConfig, GradedSample, MementoEvalReport>;

/**
 * Samples a model on a file of problems, or scores saved responses, into `out`. Calling it again resumes the run.
 *
 * @example const { scores } = await evaluateMementos({ input: "aime.jsonl", model: "memento.gguf", out: "out/aime" });
 */
export async function evaluateMementos(options: MementoEvalOptions): Promise<MementoEvalReport> {
  const { settings, isLocal } = parseSettings(options);
  const local = isLocal ? await openLocalModel(settings) : undefined;
  try {
    const report = await runJob(await buildEvalJob(settings, local), toRunSettings(settings));
    return requireItems(report, report.problems);
  } finally {
    await local?.close();
  }
}

/**
 * The calls, tokens and cost that `evaluateMementos` is likely to need. It asks no model and writes nothing.
 *
 * @example const { usage } = await estimateMementoEval({ input: "aime.jsonl", model: "gpt-5.4-mini" });
 */
export async function estimateMementoEval(
  options: Omit<MementoEvalOptions, "out"> & { out?: string },
): Promise<Estimate> {
  const { settings, isLocal } = parseSettings({ ...options, out: options.out ?? ".recapkit" });
  const job = await buildEvalJob(settings, isLocal ? await openLocalModel(settings, { downloads: false }) : undefined);
  return estimateJob(job, toRunSettings(settings), (unit) => job.estimate(unit)[0]?.usage.prompt ?? 0);
}

function parseSettings(options: MementoEvalOptions): { settings: MementoEvalSettings; isLocal: boolean } {
  const settings = parseOptions(mementoEvalOptions, options);
  const choice = chooseLocalModel(settings);
  // The usual number of requests in flight would leave a GPU nearly idle.
  const workers = options.workers ?? (choice?.engine === "vllm" ? SLOTS.vllm.usual : settings.workers);
  return { settings: { ...settings, ...choice, workers }, isLocal: choice !== undefined };
}

function toRunSettings(settings: MementoEvalSettings): RunSettings {
  const { limit, model, threads = defaultThreads() } = settings;
  return { ...settings, threads, limit: limit && model ? limit * samplesPerProblem(settings) : undefined };
}

function samplesPerProblem({ samples, preset }: MementoEvalSettings): number {
  return samples ?? (preset ? PRESETS[preset].samples : DEFAULT_SAMPLES);
}

async function buildEvalJob(settings: MementoEvalSettings, local: LocalModel | undefined): Promise<EvalJob> {
  const { out } = settings;
  const unused = Object.keys(engineOptions).find((name) => settings[name as keyof typeof engineOptions] !== undefined);
  if (unused && !local)
    throw new RecapkitError(
      "bad_option",
      `${flagOf(unused)} is for a model that runs here, such as a GGUF file or one on --engine vllm.`,
    );
  const preset = settings.preset && PRESETS[settings.preset];
  const sourceOptions = { ...settings, except: out, preferredConfig: preset?.config, preferredSplit: "test" };
  const sources = await findSources(resolveEvaluationFolders(settings.input, out), sourceOptions);
  const grades = settings.grades.length > 0 ? await readGrades(settings.grades, settings.signal) : undefined;
  const model = local?.name ?? settings.model;
  const samples = samplesPerProblem(settings);
  const eviction = { ...withEviction(DEFAULT_EVICTION, settings), maxBlockTokens: 0 };
  const generationConfig = model ? resolveGenerationConfig(settings, model, local?.identity) : undefined;
  const rules = resumeRules(mementoEvalOptions, settings, {
    ...(generationConfig && { ...samplingSettings(generationConfig), samples, maxTokens: generationConfig.maxTokens }),
    ...local?.storedSettings,
    prompt: settings.prompt && shortHashOf(generationConfig?.prompts),
    extraBody: generationConfig && settings.extraBody && shortHashOf(settings.extraBody),
  });
  const { input, ...reported } = rules.settings;
  const setup = {
    model,
    generationConfig,
    otherSampling: generationConfig ? samplingDepartures(generationConfig) : [],
    settings: snakeCased(reported),
    preset,
    ks: settings.k,
    sendsEviction: Boolean(model) && Object.keys(pickEviction(settings)).length > 0,
    evicts: eviction.keepLastNBlocks !== -1,
  };
  return {
    job: mementoEval.name,
    ...rules,
    outputs: [SAMPLES_FILE, ITEMS_FILE, RESULTS_FILE, PLOT_FILE, CODE_FILE],
    inputs: [...sources.map(({ name }) => name), ...settings.grades],
    models: [],
    isEvaluation: true,
    subject: model
      ? { ...settings, model, ...(local && { chat: local.chat, chatSettings: local.chatSettings, price: ["0,0"] }) }
      : undefined,
    config: { generationConfig, eviction },
    plan: (signal) => planSamples(sources, { ...settings, samples }, grades, signal),
    map: SAMPLE_MAP,
    isResultValid: (_, graded) =>
      graded.rules === RULES_VERSION && !(graded.generation && isEmptyGeneration(graded.generation)),
    failureGroup: ({ key }) => key,
    estimate: ({ problem }) => (generationConfig ? [estimateSample(problem, generationConfig)] : []),
    finish: (folder) => new ResultsFold(folder, setup),
  };
}
