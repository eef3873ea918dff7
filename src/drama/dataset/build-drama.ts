import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { backfillFingerprints } from "../../datasets/review/backfill-fingerprints.js";
import { type Estimate, estimateJob } from "../../jobs/cost/estimate-job.js";
import { runJob } from "../../jobs/run-job.js";
import { STATE_FOLDER } from "../../jobs/state/state-folder.js";
import { writeAtomically } from "../../support/files.js";
import { parseOptions } from "../../support/options/declare.js";
import { clipFileName } from "../annotations/clip.js";
import { CLIPS_FOLDER } from "../annotations/find-dataset.js";
import { QUESTION_REVIEW } from "../annotations/review.js";
import { requireFfmpeg } from "../video/ffmpeg.js";
import { countCueTokens } from "./annotate/estimate.js";
import { type BuildJob, buildJob } from "./job.js";
import { buildOptions, type DramaBuildOptions } from "./options.js";
import { cachedShotFinder, type ShotFinder } from "./plan-clips.js";
import type { DramaBuildReport } from "./report.js";

/** An estimate decodes no video, so it assumes this typical shot length. */
const TYPICAL_SHOT_SECONDS = 3;

/**
 * Turns videos into a dataset in M-Drama's layout in `out`, or resumes doing so. With no `model` it makes only the
 * clips and their shots. Clips that fail are counted in the report and listed in `failures.jsonl`.
 *
 * @example const { questions } = await buildDrama({ input: "episodes/", out: "out/drama", model: "gpt-5.4-mini" });
 */
export async function buildDrama(options: DramaBuildOptions): Promise<DramaBuildReport> {
  const settings = parseOptions(buildOptions, options);
  await requireFfmpeg(settings.burnSubtitles);
  await backfillFingerprints(settings.out, QUESTION_REVIEW, settings.signal);
  const job = await buildJob(settings, cachedShotFinder(settings.out));
  const planned = new Set<string>();
  let hasUnreadVideos = false;
  const recordingJob: BuildJob = {
    ...job,
    async *plan(signal) {
      for await (const row of job.plan(signal)) {
        if ("unit" in row) planned.add(row.id);
        hasUnreadVideos ||= "fault" in row;
        yield row;
      }
    },
  };
  const report = await runJob(recordingJob, settings).catch((error) => {
    // The planned clips are recorded even after an error, so that a later run with other settings can prune them.
    if (planned.size > 0 && existsSync(join(settings.out, STATE_FOLDER))) pruneStaleClips(settings.out, planned, false);
    throw error;
  });
  for (const { id } of job.videos.earlierClips) planned.add(id);
  pruneStaleClips(settings.out, planned, report.status === "finished" && !hasUnreadVideos);
  return report;
}

/**
 * The calls, tokens and cost that `buildDrama` is likely to need. It sends nothing to a model and writes nothing.
 *
 * @example const { usage } = await estimateDrama({ input: "episodes/", model: "gpt-5.4-mini" });
 */
export async function estimateDrama(options: Omit<DramaBuildOptions, "out"> & { out?: string }): Promise<Estimate> {
  const settings = parseOptions(buildOptions, { ...options, out: options.out ?? ".recapkit" });
  const evenShots: ShotFinder = async ({ video: { duration } }) => {
    const count = Math.ceil(duration / TYPICAL_SHOT_SECONDS);
    const timeAt = (index: number): number => (index * duration) / count;
    return Array.from({ length: count }, (_, index) => ({ start: timeAt(index), end: timeAt(index + 1) }));
  };
  return estimateJob(await buildJob(settings, evenShots, true), settings, ({ cues }) => countCueTokens(cues));
}

/**
 * Records the clips that this run planned. If its plan was complete, it deletes the clips that only earlier runs
 * planned, which were cut with other settings or from videos that are gone. No other file is touched.
 */
function pruneStaleClips(out: string, planned: ReadonlySet<string>, isComplete: boolean): void {
  const path = join(out, STATE_FOLDER, "clips-v1.json");
  const earlier: string[] = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : [];
  const others = earlier.filter((id) => !planned.has(id));
  for (const id of isComplete ? others : [])
    rmSync(join(out, CLIPS_FOLDER, basename(clipFileName(id))), { force: true });
  writeAtomically(path, JSON.stringify([...planned, ...(isComplete ? [] : others)]));
}
