import type { JobDefinition } from "../../jobs/definition.js";

export const dramaCheck: JobDefinition = {
  name: "drama check",
  summary: "validate annotations, graphs and clips, and print statistics beside M-Drama's",
  command: () => import("./command.js"),
};
