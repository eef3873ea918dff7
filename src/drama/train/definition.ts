import type { JobDefinition } from "../../jobs/definition.js";

export const dramaTrain: JobDefinition = {
  name: "drama train",
  summary: "train a Qwen-VL model to caption, reason and answer",
  command: () => import("./command.js"),
  viewerKind: "training",
};
