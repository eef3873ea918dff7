import type { JobDefinition } from "../../jobs/definition.js";

export const mementoBuild: JobDefinition = {
  name: "memento build",
  summary: "turn reasoning traces into a memento dataset",
  command: () => import("./command.js"),
  workerTask: () => import("./worker-task.js"),
  viewerKind: "mementos",
};
