import type { WorkerTask } from "../../jobs/worker/worker-task.js";
import { MAP_MODULE, type MapConfig, mapTrace } from "./map-trace.js";

export const workerTask: WorkerTask<MapConfig> = {
  run: (config, { defaults, use }) => use({ ...defaults, config, map: { module: MAP_MODULE, run: mapTrace } }),
};
