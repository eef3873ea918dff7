import type { JobDefinition } from "../../../jobs/definition.js";

export const mementoServe: JobDefinition = {
  name: "memento serve",
  summary: "serve a GGUF model with eviction, as an OpenAI-compatible API",
  command: () => import("./command.js"),
};
