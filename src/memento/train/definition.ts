import type { JobDefinition } from "../../jobs/definition.js";

export const mementoTrain: JobDefinition = {
  name: "memento train",
  summary: "train a memento model, and write it as a Hugging Face folder and a GGUF",
  command: () => import("./command.js"),
  viewerKind: "training",
};
