import { join } from "node:path";
import { defineCommand } from "../../jobs/command/command.js";
import { describeReview, leftOutSections, number, rowsLine } from "../../jobs/command/render.js";
import { exportOptions } from "./options.js";

export const command = defineCommand({
  options: exportOptions,
  common: ["to", "out", "dedupe", "exclude", "maxTokens", "sample"],
  interrupt: { resumes: false },
  async run(options) {
    const { exportMementos } = await import("./export-mementos.js");
    const report = await exportMementos(options);
    const { rows, tokens } = report;
    const size = `With mementos they hold ${number(tokens.total)} tokens, and the longest row ${number(tokens.longest_row)}.`;
    return {
      document: report,
      hasFaults: rows.failed > 0,
      sections: [
        `${join(options.out, "train.jsonl")}: ${rowsLine(rows)}.`,
        rows.written > 0 && `${size}\n${join(options.out, "README.md")} shows how to load them.`,
        report.review !== null && describeReview(report.review),
        ...leftOutSections(report, join(options.out, "failures.jsonl")),
      ],
    };
  },
});
