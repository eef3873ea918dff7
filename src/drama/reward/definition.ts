import type { JobDefinition } from "../../jobs/definition.js";

export const dramaServe: JobDefinition = {
  name: "drama serve",
  summary: "serve the rollout reward to an RL trainer",
  command: () => import("./command.js"),
};
