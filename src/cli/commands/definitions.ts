import type { JobDefinition } from "../../jobs/definition.js";

/** The top-level commands, which are under neither `recapkit memento` nor `recapkit drama`. */
export const GENERAL_COMMANDS: readonly JobDefinition[] = [
  { name: "view", summary: "see and review datasets and results in a browser", command: () => import("./view.js") },
  {
    name: "review",
    summary: "decide on rows that have changed since they were reviewed",
    command: () => import("./review.js"),
  },
  { name: "compare", summary: "set two evaluations side by side", command: () => import("./compare.js") },
  {
    name: "status",
    summary: "report on an output folder, while its job runs or afterwards",
    command: () => import("./status.js"),
  },
  { name: "worker", summary: "work on the long jobs that are given --queue", command: () => import("./worker.js") },
  {
    name: "doctor",
    summary: "say what is installed, what needs it, and how to get the rest",
    command: () => import("./doctor.js"),
  },
];
