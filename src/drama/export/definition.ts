import type { JobDefinition } from "../../jobs/definition.js";

export const dramaExport: JobDefinition = {
  name: "drama export",
  summary: "write annotations, clips and graphs as a trainer's SFT and RL files",
  command: () => import("./command.js"),
};
