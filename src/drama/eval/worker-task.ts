import { workerKeys } from "../../jobs/worker/worker-servers.js";
import type { WorkerTask } from "../../jobs/worker/worker-task.js";
import { requireFfmpeg } from "../video/ffmpeg.js";
import { captionsInFlight } from "./captions/job.js";
import { CAPTIONS_MAP, type CaptionsConfig } from "./captions/map-captions.js";
import { withScorer } from "./job-scorer.js";
import { CLIP_MAP, type ClipConfig } from "./map-clip.js";
import { requireClassifier } from "./scorer-names.js";

export const workerTask: WorkerTask<ClipConfig | CaptionsConfig> = {
  keyRole: "judge",
  async run(config, { defaults, worker, use }) {
    const scorer = { ...config.scorer, threads: defaults.threads };
    const access = {
      ...worker,
      keys: workerKeys("embedder", worker),
      classifierKeys: workerKeys("classifier", worker),
    };
    await requireClassifier(config.classifierName, scorer, access);
    if ("input" in config) {
      const concurrency = defaults.concurrency && captionsInFlight(scorer);
      const task = { ...defaults, config: { ...config, scorer }, concurrency, map: CAPTIONS_MAP };
      return withScorer(scorer, access, () => use(task));
    }
    if (config.generationConfig?.form) await requireFfmpeg();
    return withScorer(scorer, access, () =>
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
