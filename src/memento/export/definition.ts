import type { JobDefinition } from "../../jobs/definition.js";

export const mementoExport: JobDefinition = {
  name: "memento export",
  summary: "write a memento dataset as chat rows for a trainer",
  command: () => import("./command.js"),
  viewerKind: "mementos",
};
