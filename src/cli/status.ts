import type { Command } from "commander";
import type { FolderStatus } from "../runs/status.js";
import { progressLine, rowsLine, tallyLine, usageTable } from "./render.js";
import { runCommand } from "./run-command.js";

const STATES: Record<FolderStatus["status"], string> = {
  running: "is running.",
  finished: "has finished.",
  cost_limit: "stopped at its cost limit. Run it again with a higher --max-cost.",
  interrupted: "was interrupted. Run the same command to go on.",
  killed: "ended without warning. Run the same command to go on.",
  error: "stopped on an error. Fix the cause and run it again.",
};

export function statusCommand(parent: Command): void {
  parent
    .command("status")
    .description("report on an output folder, while its job runs or afterwards")
    .argument("<DIR>", "the folder that was given to --out")
    .option("--json", "print one JSON document")
    .action((folder: string, { json }: { json?: boolean }) =>
      runCommand(
        json,
        async () => {
          const { readStatus } = await import("../runs/status.js");
          const report = await readStatus(folder);
          const { status, progress, rows, usage, failed_by_cause } = report;
          const lines = [
            `${folder}: ${report.job} ${STATES[status]}`,
            report.error,
            progress && status === "running" && `Progress: ${progressLine(progress)}`,
            progress &&
              status !== "running" &&
              status !== "finished" &&
              `Got to: ${progress.done} of ${progress.training ? `${progress.total} steps in stage ${progress.training.stage}` : `about ${progress.total ?? "?"} rows`}, at ${new Date(report.updated_at ?? 0).toLocaleString()}.`,
            rows
              ? `${progress?.training ? "Its input" : "Last written"}: ${rowsLine(rows)}.`
              : !progress?.training && "No dataset files are written yet.",
            Object.keys(failed_by_cause).length > 0 && `Failures: ${tallyLine(failed_by_cause)}.`,
          ];
          return {
            document: report,
            sections: [lines.filter(Boolean).join("\n"), usage !== null && usage.calls > 0 && usageTable(usage)],
          };
        },
        { resumes: false },
      ),
    );
}
