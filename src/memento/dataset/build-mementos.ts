import { backfillFingerprints } from "../../datasets/review/backfill-fingerprints.js";
import { inheritRejections } from "../../datasets/review/inherit-rejections.js";
import { type Estimate, estimateJob } from "../../jobs/cost/estimate-job.js";
import { runJob } from "../../jobs/run-job.js";
import { estimateTokens } from "../../models/tokenizer.js";
import { parseOptions } from "../../support/options/declare.js";
import { TRACE_REVIEW } from "../rows/review.js";
import { buildJob } from "./job.js";
import { buildOptions, type MementoBuildOptions, warnOfUnusedOptions } from "./options.js";
import type { MementoBuildReport } from "./report.js";

/**
 * Turns reasoning traces into a memento dataset in `out`, or resumes doing so. Rows that fail are counted in the
 * report and listed in `failures.jsonl`. It rejects with a `RecapkitError` if it cannot go on, and with the
 * signal's reason if aborted; the rows done by then are written first.
 *
 * @example const { rows } = await buildMementos({ input: "traces.jsonl", out: "out/mementos" });
 */
export async function buildMementos(options: MementoBuildOptions): Promise<MementoBuildReport> {
  const settings = parseOptions(buildOptions, options);
  warnOfUnusedOptions(options);
  await backfillFingerprints(settings.out, TRACE_REVIEW, settings.signal);
  const job = await buildJob(settings);
  // Rows that a reviewer rejected in the input stay rejected in `out`. Those decisions are copied in the planning step,
  // since `runJob` has by then checked that the folder belongs to this build.
  async function* plan(signal: AbortSignal): ReturnType<typeof job.plan> {
    await inheritRejections(job.inputs, settings.out, TRACE_REVIEW, { encoding: settings.encoding, signal });
    yield* job.plan(signal);
  }
  return runJob({ ...job, plan }, settings);
}

/**
 * The calls, tokens and cost that `buildMementos` is likely to need. It sends nothing to a model and writes nothing.
 *
 * @example const { usage } = await estimateMementos({ input: "traces.jsonl", model: "gpt-5.4-mini" });
 */
export async function estimateMementos(
  options: Omit<MementoBuildOptions, "out"> & { out?: string },
): Promise<Estimate> {
  const settings = parseOptions(buildOptions, { ...options, out: options.out ?? ".recapkit" });
  return estimateJob(await buildJob(settings), settings, ({ thinking }) => estimateTokens(thinking));
}
