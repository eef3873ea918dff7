import type { JobDefinition } from "../../jobs/definition.js";

export const mementoCheck: JobDefinition = {
  name: "memento check",
  summary: "validate a memento dataset, and print its statistics beside the published ones",
  command: () => import("./command.js"),
};
