import type { Command } from "commander";
import { INPUT_HELP } from "../../datasets/input-options.js";
import { lapsedLines } from "../../datasets/review/lapsed-rows.js";
import { addGeneralFlags, addInputFlags } from "../../jobs/command/flags.js";
import { failureLines, number, table, tallyLine } from "../../jobs/command/render.js";
import { runCommand } from "../../jobs/command/run-command.js";
import { plural } from "../../support/text.js";
import { describeNotes } from "../rows/notes.js";
import { domainTable, statisticsTable } from "../rows/statistics-table.js";
import type { MementoCheckOptions } from "./check-mementos.js";

export function mementoCheckCommand(parent: Command): void {
  const command = parent
    .command("check")
    .description("validate a memento dataset, and print its statistics beside the published ones")
    .argument("<INPUT...>", INPUT_HELP);
  addGeneralFlags(addInputFlags(command)).action(
    (input: string[], { json, ...flags }: Omit<MementoCheckOptions, "input"> & { json?: boolean }) =>
      runCommand(
        json,
        async (hooks) => {
          const { checkMementos } = await import("./check-mementos.js");
          const report = await checkMementos({ ...flags, ...hooks, input });
          const { rows, statistics, faults, lapsed_review: lapsed } = report;
          return {
            document: report,
            hasFaults: rows.faulty > 0 || lapsed.length > 0,
            sections: [
              rows.valid > 0 && table(statisticsTable(statistics)),
              Object.keys(statistics.by_domain).length > 0 && table(domainTable(statistics)),
              describeNotes(report.notes)
                .map((note) => `Note: ${note}`)
                .join("\n"),
              rows.faulty > 0 &&
                [`Faults: ${tallyLine(report.faults_by_cause)}.`, ...failureLines(faults, rows.faulty)].join("\n"),
              lapsed.length > 0 && lapsedLines(lapsed, input),
              `${plural(rows.read, "row")} read: ${number(rows.valid)} valid, ${number(rows.faulty)} faulty.`,
            ],
          };
        },
        { resumes: false },
      ),
  );
}
