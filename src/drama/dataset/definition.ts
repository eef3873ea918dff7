import type { JobDefinition } from "../../jobs/definition.js";

export const dramaBuild: JobDefinition = {
  name: "drama build",
  summary: "turn videos into clips, captions, questions and scene graphs",
  command: () => import("./command.js"),
  workerTask: () => import("./worker-task.js"),
  viewerKind: "drama",
};
