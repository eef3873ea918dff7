import type { JobDefinition } from "../../../jobs/definition.js";

export const dramaFetch: JobDefinition = {
  name: "drama fetch",
  summary: "download and cut the clips that annotations point to",
  command: () => import("./command.js"),
  workerTask: () => import("./worker-task.js"),
  viewerKind: "drama",
};
