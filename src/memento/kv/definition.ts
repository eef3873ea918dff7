import type { JobDefinition } from "../../jobs/definition.js";

export const mementoKv: JobDefinition = {
  name: "memento kv",
  summary: "replay a dataset or saved generations, with no model, and measure the KV cache",
  command: () => import("./command.js"),
};
