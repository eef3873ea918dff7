import type { JobDefinition } from "../../../jobs/definition.js";

export const dramaScore: JobDefinition = {
  name: "drama score",
  summary: "score one caption or graph against another, and show why",
  command: () => import("./command.js"),
};
