import type { WorkerTask } from "../../../jobs/worker/worker-task.js";
import { requireFfmpeg } from "../../video/ffmpeg.js";
import { withCredentials } from "../download/options.js";
import { requireSafeOutput } from "../worker-guards.js";
import { FETCH_MAP, type FetchConfig } from "./fetch-upload.js";

export const workerTask: WorkerTask<FetchConfig> = {
  async run(config, { defaults, worker, use }) {
    await requireFfmpeg();
    return use({
      ...defaults,
      config: withCredentials(config, worker),
      map: FETCH_MAP,
      sharedPaths: ({ clips }) => {
        const toCut = clips.map(({ clip }) => clip);
        requireSafeOutput(config.out, defaults.scratch, toCut);
        return [];
      },
    });
  },
};
