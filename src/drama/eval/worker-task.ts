import { workerKeys } from "../../jobs/worker/worker-servers.js";
import type { WorkerTask } from "../../jobs/worker/worker-task.js";
import { requireFfmpeg } from "../video/ffmpeg.js";
import { withEmbedder } from "./embedders.js";
import { CLIP_MAP, type ClipConfig } from "./map-clip.js";

export const workerTask: WorkerTask<ClipConfig> = {
  keyRole: "judge",
  async run(config, { defaults, worker, use }) {
    if (config.generationConfig?.form) await requireFfmpeg();
    const scorer = { ...config.scorer, threads: defaults.threads };
    return withEmbedder(scorer, { ...worker, keys: workerKeys("embedder", worker) }, () =>
      use({
        ...defaults,
        config: { ...config, scorer },
        concurrency: defaults.concurrency && defaults.threads,
        map: CLIP_MAP,
        sharedPaths: ({ file }) => (file && "path" in file ? [file.path] : []),
      }),
    );
  },
};
