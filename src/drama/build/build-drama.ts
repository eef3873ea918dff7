import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Estimate, estimateJob } from "../../runs/estimate-job.js";
import { runJob } from "../../runs/run-job.js";
import { parseOptions } from "../../support/options.js";
import { requireFfmpeg } from "../../video/ffmpeg.js";
import { clipFileName } from "../annotations/clip.js";
import { buildJob } from "./job.js";
import { buildOptions, type DramaBuildOptions } from "./options.js";
import { CLIP_FILE_ENDING, type ShotFinder, storedShots } from "./plan-clips.js";
import type { DramaBuildReport } from "./report.js";
import { tokensOfCues } from "./story/estimate.js";

/** An estimate decodes nothing, and takes shots to be as long as they usually are in drama. */
const USUAL_SHOT_SECONDS = 3;

/**
 * Turns videos into a dataset in M-Drama's layout in `out`, or resumes doing so. With no `model` it makes only the
 * clips and their shots. Clips that fail are counted in the report and listed in `failures.jsonl`.
 *
 * @example const { questions } = await buildDrama({ input: "episodes/", out: "out/drama", model: "gpt-5-mini" });
 */
export async function buildDrama(options: DramaBuildOptions): Promise<DramaBuildReport> {
  const settings = parseOptions(buildOptions, options);
  await requireFfmpeg(settings.burnSubtitles);
  const job = await buildJob(settings, storedShots(settings.out));
  const planned = new Set<string>();
  const report = await runJob(
    {
      ...job,
      async *plan(signal) {
        for await (const row of job.plan(signal)) {
          planned.add(clipFileName(row.id));
          yield row;
        }
      },
    },
    settings,
  );
  if (report.status === "finished") removeOtherClips(job.config.clipsFolder, planned);
  return report;
}

/**
 * The calls, tokens and cost that `buildDrama` is likely to need. It sends nothing to a model and writes nothing.
 *
 * @example const { usage } = await estimateDrama({ input: "episodes/", model: "gpt-5-mini" });
 */
export async function estimateDrama(options: Omit<DramaBuildOptions, "out"> & { out?: string }): Promise<Estimate> {
  const settings = parseOptions(buildOptions, { ...options, out: options.out ?? ".recapkit" });
  const evenShots: ShotFinder = async ({ video: { duration } }) => {
    const count = Math.ceil(duration / USUAL_SHOT_SECONDS);
    return Array.from({ length: count }, (_, at) => ({
      start: (at * duration) / count,
      end: ((at + 1) * duration) / count,
    }));
  };
  return estimateJob(await buildJob(settings, evenShots), settings, ({ cues }) => tokensOfCues(cues));
}

/** Those that an earlier run cut with other settings, or from videos that are gone. */
function removeOtherClips(folder: string, planned: Set<string>): void {
  for (const name of existsSync(folder) ? readdirSync(folder) : [])
    if (CLIP_FILE_ENDING.test(name) && !planned.has(name)) rmSync(join(folder, name));
}
