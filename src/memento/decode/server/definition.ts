import type { JobDefinition } from "../../../jobs/definition.js";

export const mementoServe: JobDefinition = {
  name: "memento serve",
  summary: "serve a model with eviction, on llama.cpp or vLLM, as an OpenAI-compatible API",
  command: () => import("./command.js"),
};
