import type { WorkerTask } from "../../../jobs/worker/worker-task.js";
import type { Extractor } from "../extract/extract-graph.js";
import { CAPTION_MAP } from "./map-caption.js";

export const workerTask: WorkerTask<Extractor> = {
  run: (config, { defaults, use }) => use({ ...defaults, config, map: CAPTION_MAP }),
};
