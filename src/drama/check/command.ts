import { formatLapsedRows } from "../../datasets/review/lapsed-rows.js";
import { defineCommand } from "../../jobs/command/command.js";
import { failureLines, number, table, tallyLine } from "../../jobs/command/render.js";
import { sum } from "../../support/numbers.js";
import { plural } from "../../support/text.js";
import { checkOptions } from "./options.js";
import { statisticsTable } from "./statistics-table.js";

export const command = defineCommand({
  options: checkOptions,
  common: ["graphs", "clips", "split"],
  interrupt: { resumes: false },
  async run(options) {
    const { checkDrama } = await import("./check-drama.js");
    const report = await checkDrama(options);
    const { rows, faults, faults_by_cause: causes, clip_files: files, lapsed_review: lapsed } = report;
    return {
      document: report,
      hasFaults: rows.faulty > 0 || lapsed.length > 0,
      sections: [
        Object.keys(report.splits).length > 0 && table(statisticsTable(report.splits)),
        report.notes.map((note) => `Note: ${note}`).join("\n"),
        rows.faulty > 0 &&
          [`Faults: ${tallyLine(causes)}.`, ...failureLines(faults, sum(Object.values(causes)))].join("\n"),
        lapsed.length > 0 && formatLapsedRows(lapsed, [options.input].flat()),
        files !== null && `${plural(files.checked, "clip file")} checked: ${number(files.good)} good.`,
        `${plural(rows.read, "row")} read: ${number(rows.valid)} valid, ${number(rows.faulty)} faulty.`,
      ],
    };
  },
});
