import type { JobDefinition } from "../../jobs/definition.js";

export const mementoEval: JobDefinition = {
  name: "memento eval",
  summary: "measure a model's accuracy and cache on a file of problems",
  command: () => import("./command.js"),
  workerTask: () => import("./worker-task.js"),
  viewerKind: "evaluation",
};
