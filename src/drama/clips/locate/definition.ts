import type { JobDefinition } from "../../../jobs/definition.js";

export const dramaLocate: JobDefinition = {
  name: "drama locate",
  summary: "find missing clips in re-uploads",
  command: () => import("./command.js"),
  workerTask: () => import("./worker-task.js"),
};
