import { ITEMS_FILE, RESULTS_FILE, SAMPLES_FILE } from "../../evaluation/items.js";
import type { Job } from "../../jobs/job.js";
import { loadPrompt } from "../../models/prompts.js";
import { shortHashOf } from "../../support/hash.js";
import { snakeCased } from "../../support/options/declare.js";
import { resumeRules } from "../../support/options/resume.js";
import { findGraphFiles } from "../annotations/find-dataset.js";
import { createClipFinder } from "../export/clip-finder.js";
import { needsGraphs } from "../graph/align/scorer.js";
import { extractorMismatchWarning } from "../graph/extract/extract-graph.js";
import { readGraphs } from "../graph/graph-files.js";
import { isPaperPrompt } from "../saga/eval/departures.js";
import type { TaskType } from "../task/task-type.js";
import { extractorFor, graphPromptHash } from "./caption-score.js";
import { dramaEval } from "./definition.js";
import { estimateClip } from "./estimate.js";
import { resolveGenerationConfig, sampleCounts, samplingDepartures, samplingSettings } from "./generation-config.js";
import type { InputFiles } from "./input-files.js";
import { toScorerConfig } from "./job-scorer.js";
import type { JudgeModel } from "./judges.js";
import { CLIP_MAP, type ClipConfig, isReusable, judgeFailure, type MappedClip } from "./map-clip.js";
import { type DramaEvalSettings, dramaEvalOptions, type FrameForm } from "./options.js";
import { type ClipUnit, planClips } from "./plan-clips.js";
import { type Benchmark, needsJudge } from "./question.js";
import { readInput } from "./read-input.js";
import type { DramaEvalReport } from "./report.js";
import { ResultsFold } from "./results-fold.js";
import type { ScorerNames } from "./scorer-names.js";

const ALL_TYPES: TaskType[] = ["MC", "OE", "SUMMARY"];
const NO_GRAPHS =
  "No clip has a graph, so there is no graph reward. Make them with drama graph --split test --out test_graphs.json, and give that as --graphs.";

export type EvalJob = Job<ClipUnit, ClipConfig, MappedClip, DramaEvalReport>;

/** Reads all that a job needs. It is read once, even if the job is rebuilt to send frames as images, not video. */
export async function readJobInput(files: InputFiles, settings: DramaEvalSettings) {
  const { model, blind, only } = settings;
  const types = (only.length > 0 ? only : ALL_TYPES).filter((type) => !blind || type !== "SUMMARY");
  const input = await readInput(files, settings, types);
  const findClip = model && !blind ? await createClipFinder(settings, input.files) : undefined;
  const graphs = await loadReferenceGraphs(input.benchmark, settings);
  const isJudged = input.benchmark.clips.some(({ questions }) =>
    questions.some(({ question }) => types.includes(question.type) && needsJudge(question)),
  );
  const scorersUsed = { caption: graphs.size > 0, judge: isJudged && !settings.judgeModel };
  return { ...input, types, findClip, graphs, scorersUsed };
}

export type JobInput = Awaited<ReturnType<typeof readJobInput>>;

/** Builds the job of `drama eval`. `setup` tells its report where the run departs from the SAGA paper's protocol. */
export function buildEvalJob(
  settings: DramaEvalSettings,
  form: FrameForm,
  jobInput: JobInput,
  names: ScorerNames,
): EvalJob {
  const { benchmark, files, earlier: earlierDepartures, types, findClip, graphs } = jobInput;
  const { model, blind, k, judgeModel, profile, embedder, embedderUrl, threads } = settings;
  const judge = judgeModel === undefined ? undefined : loadJudge(judgeModel, settings);
  const extractor = extractorFor(settings);
  const lacksGraphs = Boolean(model) && settings.graphReward && !blind && graphs.size === 0;
  const generationConfig = model ? resolveGenerationConfig(settings, model, form) : undefined;
  const { question, summary } = sampleCounts(settings);

  // Only the user's own prompts are recorded, so that a folder still resumes after an upgrade.
  const rules = resumeRules(dramaEvalOptions, settings, {
    ...(generationConfig && {
      ...samplingSettings(generationConfig),
      framesAs: generationConfig.form,
      maxFrames: blind ? undefined : generationConfig.maxFrames,
      samples: question,
      summarySamples: summary,
      maxTokens: generationConfig.maxTokens,
      systemPrompt: settings.systemPrompt && shortHashOf(generationConfig.system),
    }),
    extraBody: generationConfig && settings.extraBody && shortHashOf(settings.extraBody),
    answerPrompt: settings.answerPrompt && shortHashOf(judge?.prompts.OE),
    summaryPrompt: settings.summaryPrompt && shortHashOf(judge?.prompts.SUMMARY),
    graphPrompt: graphPromptHash(settings),
  });
  const { input, predictions, ...reported } = rules.settings;
  const config = {
    generationConfig,
    judge,
    extractor,
    scorer: toScorerConfig(settings),
    classifierName: names.classifier,
  };
  const differsFromPaper = (prompt: string | undefined): boolean => prompt !== undefined && !isPaperPrompt(prompt);
  const setup = {
    model,
    settings: snakeCased(reported),
    ks: k,
    maxTokens: generationConfig?.maxTokens,
    earlier: earlierDepartures,
    otherSampling: generationConfig ? samplingDepartures(settings, generationConfig) : [],
    otherPrompts: {
      system: differsFromPaper(generationConfig?.system),
      answer: differsFromPaper(judge?.prompts.OE),
      summary: differsFromPaper(judge?.prompts.SUMMARY),
    },
    names,
    notes: [needsGraphs(profile) && extractorMismatchWarning(graphs.values(), extractor), lacksGraphs && NO_GRAPHS],
  };
  return {
    job: dramaEval.name,
    ...rules,
    // Unless the user set --frames-as, a resumed run may switch to images after a server refuses video.
    allowedChanges: { ...rules.allowedChanges, framesAs: () => !settings.framesAs },
    outputs: [SAMPLES_FILE, ITEMS_FILE, RESULTS_FILE],
    inputs: files,
    models: [judgeModel ?? [], extractor.model ?? []].flat(),
    isEvaluation: true,
    embedders: embedderUrl && embedder ? [embedder] : [],
    subject: model ? { ...settings, model } : undefined,
    concurrency: model || judgeModel || extractor.model ? undefined : threads,
    config,
    plan: () =>
      planClips(benchmark, {
        types,
        samples: { MC: question, OE: question, SUMMARY: summary },
        findClip,
        graphs,
        names,
      }),
    map: CLIP_MAP,
    rowFaults: (results) => results.flat().map(({ fault }) => fault),
    modelFailure: judge && judgeFailure,
    isResultValid: ({ questions }, results) =>
      results.every((samples, at) =>
        samples.every((result, sample) => isReusable(result, questions[at], sample, generationConfig?.form)),
      ),
    estimate: (unit) => estimateClip(unit, config),
    finish: (folder) => new ResultsFold(folder, setup),
  };
}

function loadJudge(model: string, { answerPrompt, summaryPrompt }: DramaEvalSettings): JudgeModel {
  const OE = loadPrompt("drama/eval/answer", "--answer-prompt", answerPrompt);
  return { model, prompts: { OE, SUMMARY: loadPrompt("drama/eval/summary", "--summary-prompt", summaryPrompt) } };
}

/** Reads the reference scene graphs, and keeps only those of the benchmark's clips. */
async function loadReferenceGraphs({ clips }: Benchmark, settings: DramaEvalSettings): Promise<Map<string, unknown>> {
  const { signal, onNotice, graphReward, blind } = settings;
  const found = graphReward && !blind ? await findGraphFiles(settings) : undefined;
  const all = found ? await readGraphs(found.files, { ...found, signal, onNotice }) : new Map<string, unknown>();
  const videoIds = new Set(clips.map(({ videoId }) => videoId));
  const needed = new Map([...all].filter(([videoId]) => videoIds.has(videoId)));
  if (found && needed.size === 0 && settings.graphs.length > 0)
    onNotice?.("Warning: --graphs has no graph for any of these clips.");
  return needed;
}
