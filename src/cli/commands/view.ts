import type { Command } from "commander";
import {
  addExtractorFlags,
  addGeneralFlags,
  addInputFlags,
  addScorerFlags,
  collect,
} from "../../jobs/command/flags.js";
import { addServerFlags, runServer, type ServerFlags } from "../../jobs/command/run-server.js";
import type { ViewerOptions } from "../../viewer/options.js";

export function viewCommand(parent: Command): void {
  const command = parent
    .command("view")
    .summary("see and review datasets and results in a browser")
    .description(
      "See and review datasets and results in a browser, while their job runs or afterwards. The model and alignment flags are for scoring a pasted caption.",
    )
    .argument(
      "<DIR...>",
      "an output folder, a downloaded dataset, a data file, or a folder of outputs; two evaluations to compare",
    );
  addInputFlags(command, "every one")
    .option("--clips <dir>", "the folder of VIDEO_ID.mp4 files (default: clips, in the dataset)")
    .option("--graphs <file>", "the clips' graphs; may be repeated (default: gt_graphs.json, in the dataset)", collect);
  addExtractorFlags(addScorerFlags(addServerFlags(command, 8760)), false);
  addGeneralFlags(command).action(
    (input: string[], { json, untilStdinCloses, ...flags }: Omit<ViewerOptions, "input"> & ServerFlags) =>
      runServer({ json, untilStdinCloses, isQuick: true }, async ({ signal, onNotice }) => {
        const { serveViewer } = await import("../../viewer/serve-viewer.js");
        const server = await serveViewer({ ...flags, input, signal, onNotice });
        return { server, summary: "Open that in a browser, and press ? there for the keys. Ctrl-C stops it." };
      }),
  );
}
