import type { Command } from "commander";
import { table } from "../../../jobs/command/render.js";
import { runCommand } from "../../../jobs/command/run-command.js";
import { plural } from "../../../support/text.js";

export function dramaShotsCommand(parent: Command): void {
  parent
    .command("shots")
    .description("list the shots of a video: where it cuts, fades or dissolves")
    .argument("<VIDEO>", "a video file")
    .option("--json", "print one JSON document")
    .action((video: string, { json }: { json?: boolean }) =>
      runCommand(
        json,
        async ({ signal, onProgress }) => {
          const { detectShots } = await import("./detect-shots.js");
          const { shots } = await detectShots({ video, signal, onProgress });
          const rows = shots.map(({ start, end }, index) => [
            String(index + 1),
            ...[start, end, end - start].map((seconds) => seconds.toFixed(3)),
          ]);
          return {
            document: { shots },
            sections: [table([["Shot", "Start", "End", "Seconds"], ...rows], 0), `${plural(shots.length, "shot")}.`],
          };
        },
        { resumes: false },
      ),
    );
}
