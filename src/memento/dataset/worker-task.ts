import type { WorkerTask } from "../../jobs/worker/worker-task.js";
import { type MapConfig, TRACE_MAP } from "./map-trace.js";

export const workerTask: WorkerTask<MapConfig> = {
  run: (config, { defaults, use }) => use({ ...defaults, config, map: TRACE_MAP }),
};
