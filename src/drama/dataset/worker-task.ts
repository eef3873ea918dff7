import { basename, dirname } from "node:path";
import type { WorkerTask } from "../../jobs/worker/worker-task.js";
import { CLIPS_FOLDER } from "../annotations/find-dataset.js";
import { refuseJob, requireSafeOutput, requireSafeVideo } from "../clips/worker-guards.js";
import { requireFfmpeg } from "../video/ffmpeg.js";
import { CLIP_MAP, type ClipConfig, videoPath } from "./map-clip.js";

export const workerTask: WorkerTask<ClipConfig> = {
  async run(config, { defaults, use }) {
    await requireFfmpeg(config.burnSubtitles);
    if (basename(config.clipsFolder) !== CLIPS_FOLDER) refuseJob(`writes clips in ${config.clipsFolder}`);
    return use({
      ...defaults,
      config,
      // If the job fixes how many clips run at once, this machine's thread count replaces that number.
      concurrency: defaults.concurrency && defaults.threads,
      map: CLIP_MAP,
      sharedPaths: (unit) => {
        requireSafeOutput(dirname(config.clipsFolder), defaults.scratch, [unit.clip]);
        requireSafeVideo(unit.video);
        return [videoPath(unit, config)];
      },
    });
  },
};
