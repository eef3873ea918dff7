import type { JobDefinition } from "../../../jobs/definition.js";

export const dramaShots: JobDefinition = {
  name: "drama shots",
  summary: "list the shots of a video: where it cuts, fades or dissolves",
  command: () => import("./command.js"),
};
