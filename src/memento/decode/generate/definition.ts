import type { JobDefinition } from "../../../jobs/definition.js";

export const mementoGenerate: JobDefinition = {
  name: "memento generate",
  summary: "answer one prompt with a model, showing its blocks being evicted",
  command: () => import("./command.js"),
};
