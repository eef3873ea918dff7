import { judgeKeyOf } from "../../drama/judge/judge-key.js";
import { type Estimate, estimateJob } from "../../runs/estimate-job.js";
import { withSteadyReplies } from "../../runs/model-options.js";
import type { RunSettings } from "../../runs/run.js";
import { runJob } from "../../runs/run-job.js";
import { sum } from "../../support/numbers.js";
import { parseOptions } from "../../support/options.js";
import { requireFfmpeg } from "../../video/ffmpeg.js";
import { requireItems } from "../folders.js";
import { withEmbedder } from "./embedders.js";
import { evalJob } from "./job.js";
import { type DramaEvalOptions, type DramaEvalSettings, dramaEvalOptions } from "./options.js";
import type { DramaEvalReport } from "./report.js";

/**
 * Tests a vision model on annotations in M-Drama's layout, or scores saved predictions, into `out`. The same call again
 * resumes.
 *
 * @example const { scores } = await evaluateDrama({ input: "m-drama", model: "qwen", baseUrl, out: "out/eval" });
 */
export async function evaluateDrama(options: DramaEvalOptions): Promise<DramaEvalReport> {
  const settings = parseOptions(dramaEvalOptions, options);
  if (settings.model && !settings.blind) await requireFfmpeg();
  const job = await evalJob(settings, true);
  const report = await withEmbedder(job.config.scorer, settings, () => runJob(job, judgeSettings(settings)));
  return requireItems(report, report.clips);
}

/**
 * The calls, tokens and cost that `evaluateDrama` is likely to need. It asks no model and writes nothing.
 *
 * @example const { usage } = await estimateDramaEval({ input: "m-drama", model: "gpt-5-mini" });
 */
export async function estimateDramaEval(options: Omit<DramaEvalOptions, "out"> & { out?: string }): Promise<Estimate> {
  const settings = parseOptions(dramaEvalOptions, { ...options, out: options.out ?? ".recapkit" });
  const job = await evalJob(settings, false);
  return estimateJob(job, judgeSettings(settings), (unit) =>
    sum(job.estimate(unit).map(({ stage, usage }) => (stage === "generate" ? usage.prompt : 0))),
  );
}

/** The models that a job asks are the judge and the extractor. The model under test is its subject. */
function judgeSettings(settings: DramaEvalSettings): RunSettings {
  const { baseUrl, judgeUrl = baseUrl, judgeExtraBody } = settings;
  return withSteadyReplies({
    ...settings,
    ...{ baseUrl: judgeUrl, apiKey: judgeKeyOf(settings) },
    ...{ temperature: undefined, extraBody: judgeExtraBody, limit: undefined },
  });
}
