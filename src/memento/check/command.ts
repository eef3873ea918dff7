import { formatLapsedRows } from "../../datasets/review/lapsed-rows.js";
import { defineCommand } from "../../jobs/command/command.js";
import { failureLines, number, table, tallyLine } from "../../jobs/command/render.js";
import { plural } from "../../support/text.js";
import { describeNotes } from "../rows/notes.js";
import { domainTable, statisticsTable } from "../rows/statistics-table.js";
import { checkOptions } from "./options.js";

export const command = defineCommand({
  options: checkOptions,
  interrupt: { resumes: false },
  async run(options) {
    const { checkMementos } = await import("./check-mementos.js");
    const report = await checkMementos(options);
    const { rows, statistics, faults, lapsed_review: changedSinceReview } = report;
    const notes = describeNotes(report.notes).map((note) => `Note: ${note}`);
    return {
      document: report,
      hasFaults: rows.faulty > 0 || changedSinceReview.length > 0,
      sections: [
        rows.valid > 0 && table(statisticsTable(statistics)),
        Object.keys(statistics.by_domain).length > 0 && table(domainTable(statistics)),
        notes.join("\n"),
        rows.faulty > 0 &&
          [`Faults: ${tallyLine(report.faults_by_cause)}.`, ...failureLines(faults, rows.faulty)].join("\n"),
        changedSinceReview.length > 0 && formatLapsedRows(changedSinceReview, [options.input].flat()),
        `${plural(rows.read, "row")} read: ${number(rows.valid)} valid, ${number(rows.faulty)} faulty.`,
      ],
    };
  },
});
