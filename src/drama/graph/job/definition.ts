import type { JobDefinition } from "../../../jobs/definition.js";

export const dramaGraph: JobDefinition = {
  name: "drama graph",
  summary: "turn captions into scene graphs",
  command: () => import("./command.js"),
  workerTask: () => import("./worker-task.js"),
  viewerKind: "drama",
};
