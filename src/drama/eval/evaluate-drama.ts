import { requireItems } from "../../evaluation/folders.js";
import { GENERATE_STAGE } from "../../jobs/calls/sampler.js";
import { type Estimate, estimateJob } from "../../jobs/cost/estimate-job.js";
import { withZeroTemperature } from "../../jobs/model-options.js";
import type { RunSettings } from "../../jobs/run.js";
import { runJob } from "../../jobs/run-job.js";
import { readStatus } from "../../jobs/state/status.js";
import { VIDEO_REFUSED } from "../../models/chat.js";
import { judgeServer } from "../../models/keys.js";
import { estimateTokens } from "../../models/tokenizer.js";
import { codeOf, messageOf, RecapkitError } from "../../support/errors.js";
import { sum } from "../../support/numbers.js";
import { parseOptions } from "../../support/options/declare.js";
import { needsGraphs } from "../graph/align/scorer.js";
import { requireFfmpeg } from "../video/ffmpeg.js";
import { buildCaptionsJob } from "./captions/job.js";
import { type CaptionInput, holdsCaptions, readCaptions } from "./captions/read-captions.js";
import { chooseFrameForm } from "./generation-config.js";
import { withInputFiles } from "./input-files.js";
import { buildEvalJob, type JobInput, readJobInput } from "./job.js";
import { withScorer } from "./job-scorer.js";
import { type DramaEvalOptions, type DramaEvalSettings, dramaEvalOptions, type FrameForm } from "./options.js";
import type { DramaEvalReport } from "./report.js";
import { nameScorers, noticeRescoring, type ScorerNames } from "./scorer-names.js";

const UNUSED_GRAPH_MODEL =
  "--graph-model is not called: captions are read as they are. Only --profile saga extracts graphs.";

/**
 * Tests a vision model on annotations in M-Drama's layout, or scores saved predictions or plain captions, into `out`. The
 * same call again resumes.
 *
 * @example const { scores } = await evaluateDrama({ input: "m-drama", model: "qwen", baseUrl, out: "out/eval" });
 */
export async function evaluateDrama(options: DramaEvalOptions): Promise<DramaEvalReport> {
  const settings = parseOptions(dramaEvalOptions, options);
  if (settings.model && !settings.blind) await requireFfmpeg();
  const input = await readEvalInput(settings);
  const names = await nameScorers(settings, "items" in input ? { caption: true, judge: false } : input.scorersUsed);
  noticeRescoring(settings, names);
  if (!("items" in input)) return evaluateQuestions(settings, input, names);
  const job = buildCaptionsJob(settings, input, names);
  const report = await withScorer(job.config.scorer, settings, () => runJob(job, judgeSettings(settings)));
  return requireItems(report, report.rows.written);
}

function readEvalInput(settings: DramaEvalSettings): Promise<CaptionInput | JobInput> {
  if (settings.graphModel && !needsGraphs(settings.profile)) settings.onNotice?.(UNUSED_GRAPH_MODEL);
  return withInputFiles<CaptionInput | JobInput>(settings, async (files) =>
    (await holdsCaptions(files, settings)) ? readCaptions(files, settings) : readJobInput(files, settings),
  );
}

async function evaluateQuestions(
  settings: DramaEvalSettings,
  input: JobInput,
  names: ScorerNames,
): Promise<DramaEvalReport> {
  const run = async (form: FrameForm): Promise<DramaEvalReport> => {
    const job = buildEvalJob(settings, form, input, names);
    const report = await withScorer(job.config.scorer, settings, () => runJob(job, judgeSettings(settings)));
    return requireItems(report, report.clips);
  };
  // If the server refuses video, the run falls back to images, unless the folder already has responses to video.
  const mayChangeForm = !settings.framesAs && (settings.overwrite || !(await hasGenerations(settings.out)));
  try {
    return await run(await chooseFrameForm(settings));
  } catch (error) {
    if (codeOf(error) !== VIDEO_REFUSED) throw error;
    if (!mayChangeForm) throw new RecapkitError(VIDEO_REFUSED, `${messageOf(error)} Or add --frames-as images.`);
    settings.onNotice?.(`${messageOf(error)} For now, frames go as images, each with its time.`);
    return run("images");
  }
}

async function hasGenerations(out: string): Promise<boolean> {
  const stages = (await readStatus(out).catch(() => undefined))?.usage?.by_stage ?? [];
  return stages.some(({ stage, calls, unusable_replies }) => stage === GENERATE_STAGE && calls > unusable_replies);
}

/**
 * The calls, tokens and cost that `evaluateDrama` is likely to need. It asks no model and writes nothing.
 *
 * @example const { usage } = await estimateDramaEval({ input: "m-drama", model: "gpt-5.4-mini" });
 */
export async function estimateDramaEval(options: Omit<DramaEvalOptions, "out"> & { out?: string }): Promise<Estimate> {
  const settings = parseOptions(dramaEvalOptions, { ...options, out: options.out ?? ".recapkit" });
  const input = await readEvalInput(settings);
  if ("items" in input)
    return estimateJob(buildCaptionsJob(settings, input, {}), judgeSettings(settings), ({ reference, predictions }) =>
      sum(predictions.map((one) => ("caption" in one ? estimateTokens(`${reference} ${one.caption}`) : 0))),
    );
  const job = buildEvalJob(settings, settings.framesAs ?? "images", input, {});
  return estimateJob(job, judgeSettings(settings), (unit) =>
    sum(job.estimate(unit).map(({ stage, usage }) => (stage === GENERATE_STAGE ? usage.prompt : 0))),
  );
}

/** Settings for `runJob`, whose own model calls are those of the judge and the graph extractor, not of the tested model. */
function judgeSettings(settings: DramaEvalSettings): RunSettings {
  return withZeroTemperature({
    ...settings,
    ...judgeServer(settings),
    temperature: undefined,
    extraBody: settings.judgeExtraBody,
    limit: undefined,
  });
}
