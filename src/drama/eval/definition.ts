import type { JobDefinition } from "../../jobs/definition.js";

export const dramaEval: JobDefinition = {
  name: "drama eval",
  summary: "measure a vision model on video questions and summaries",
  command: () => import("./command.js"),
  workerTask: () => import("./worker-task.js"),
  viewerKind: "evaluation",
};
