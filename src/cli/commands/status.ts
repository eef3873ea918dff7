import { z } from "zod";
import { defineCommand } from "../../jobs/command/command.js";
import { progressLine, rowsLine, tallyLine, usageTable } from "../../jobs/command/render.js";
import type { Progress } from "../../jobs/output/progress.js";
import type { FolderStatus } from "../../jobs/state/status.js";
import type { Server } from "../../models/server.js";
import { option } from "../../support/options/declare.js";
import { requiredText } from "../../support/options/values.js";
import { excerpt, plural } from "../../support/text.js";

const STATES: Record<FolderStatus["status"], string> = {
  running: "is running.",
  finished: "has finished.",
  cost_limit: "stopped at its cost limit. Run it again with a higher --max-cost.",
  interrupted: "was interrupted. Run the same command to go on.",
  killed: "ended without warning. Run the same command to go on.",
  error: "stopped on an error. Fix the cause and run it again.",
};

function describeLastProgress({ done, total, training, batch }: Progress, updatedAt: string | null): string {
  const when = `at ${new Date(updatedAt ?? 0).toLocaleString()}`;
  if (batch)
    return `Got to: batch round ${batch.round}, ${when}. The provider goes on with its batches, and the same command collects them.`;
  if (training) return `Got to: ${done} of ${total} steps in stage ${training.stage}, ${when}.`;
  return `Got to: ${total === null ? plural(done, "row") : `${done} of about ${total} rows`}, ${when}.`;
}

function serverLine({ model, address, weights }: Server): string {
  const { model_path, root, digest } = weights;
  const named = model_path ?? root ?? digest;
  return excerpt(`Has replies of ${model} at ${address}${named && named !== model ? ` (${named})` : ""}.`, 400);
}

export const command = defineCommand({
  options: z.strictObject({
    folder: option(requiredText, { help: "the folder that was given to --out", value: "dir", cli: "argument" }),
  }),
  interrupt: { resumes: false },
  async run({ folder }) {
    const { readStatus } = await import("../../jobs/state/status.js");
    const report = await readStatus(folder);
    const { status, progress, rows, usage, failed_by_cause, servers } = report;
    const lines = [
      `${folder}: ${report.job} ${STATES[status]}`,
      report.error,
      progress && status === "running" && `Progress: ${progressLine(progress)}`,
      progress && status !== "running" && status !== "finished" && describeLastProgress(progress, report.updated_at),
      rows
        ? `${progress?.training ? "Its input" : "Last written"}: ${rowsLine(rows)}.`
        : !progress?.training && "No dataset files are written yet.",
      Object.keys(failed_by_cause).length > 0 && `Failures: ${tallyLine(failed_by_cause)}.`,
      ...new Set(servers.map(serverLine)),
    ];
    return {
      document: report,
      sections: [lines.filter(Boolean).join("\n"), usage !== null && usage.calls > 0 && usageTable(usage)],
    };
  },
});
