import type { Command } from "commander";
import { INPUT_HELP } from "../../datasets/input-options.js";
import { lapsedLines } from "../../datasets/review/lapsed-rows.js";
import { addGeneralFlags, addInputFlags, collect, GRAPHS_HELP } from "../../jobs/command/flags.js";
import { failureLines, number, table, tallyLine } from "../../jobs/command/render.js";
import { runCommand } from "../../jobs/command/run-command.js";
import { sum } from "../../support/numbers.js";
import { plural } from "../../support/text.js";
import type { DramaCheckOptions } from "./check-drama.js";
import { statisticsTable } from "./statistics-table.js";

export function dramaCheckCommand(parent: Command): void {
  const command = parent
    .command("check")
    .description("validate annotations, graphs and clips, and print statistics beside M-Drama's")
    .argument("<INPUT...>", INPUT_HELP);
  addInputFlags(command, "every one")
    .option("--graphs <file>", GRAPHS_HELP, collect)
    .option("--clips <dir>", "check each {video_id}.mp4 in this folder: presence, length and every frame");
  addGeneralFlags(command).action(
    (input: string[], { json, ...flags }: Omit<DramaCheckOptions, "input"> & { json?: boolean }) =>
      runCommand(
        json,
        async (hooks) => {
          const { checkDrama } = await import("./check-drama.js");
          const report = await checkDrama({ ...flags, ...hooks, input });
          const { rows, faults, faults_by_cause: causes, clip_files: files } = report;
          return {
            document: report,
            hasFaults: rows.faulty > 0 || report.lapsed_review.length > 0,
            sections: [
              Object.keys(report.splits).length > 0 && table(statisticsTable(report.splits)),
              report.notes.map((note) => `Note: ${note}`).join("\n"),
              rows.faulty > 0 &&
                [`Faults: ${tallyLine(causes)}.`, ...failureLines(faults, sum(Object.values(causes)))].join("\n"),
              report.lapsed_review.length > 0 && lapsedLines(report.lapsed_review, input),
              files !== null && `${plural(files.checked, "clip file")} checked: ${number(files.good)} good.`,
              `${plural(rows.read, "row")} read: ${number(rows.valid)} valid, ${number(rows.faulty)} faulty.`,
            ],
          };
        },
        { resumes: false },
      ),
  );
}
