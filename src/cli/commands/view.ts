import { defineCommand } from "../../jobs/command/command.js";
import { serverFlags, serving } from "../../jobs/command/serving.js";
import { viewerOptions } from "../../viewer/options.js";

export const command = defineCommand({
  description:
    "See and review datasets and results in a browser, while their job runs or afterwards. The model and alignment flags are for scoring a pasted caption.",
  options: viewerOptions,
  flags: serverFlags,
  common: ["port", "clips", "graphs"],
  interrupt: { resumes: false },
  async run(options, { untilStdinCloses }) {
    const { serveViewer } = await import("../../viewer/serve-viewer.js");
    const advice = "Open that in a browser, and press ? there for the keys. Ctrl-C stops it.";
    return serving(await serveViewer(options), advice, { untilStdinCloses, stopsAtOnce: true });
  },
});
