import { join } from "node:path";
import { defineCommand } from "../../jobs/command/command.js";
import { describeReview, leftOutSections, number, rowsLine } from "../../jobs/command/render.js";
import { excerpt, plural } from "../../support/text.js";
import { exportOptions } from "./options.js";
import type { FileReport } from "./training-file.js";

export const command = defineCommand({
  options: exportOptions,
  common: ["to", "out", "stage", "clips", "graphs"],
  interrupt: { resumes: false },
  async run(options) {
    const { exportDrama } = await import("./export-drama.js");
    const { TARGETS } = await import("./trainers.js");
    const { out, to } = options;
    const report = await exportDrama(options);
    const files = Object.entries(report.files);
    return {
      document: report,
      hasFaults: report.rows.failed > 0,
      sections: [
        `${rowsLine(report.rows)}.`,
        files.map(([training, file]) => fileLine(training, file, out)).join("\n"),
        !report.settings.stage && TARGETS[to].missingStageAdvice,
        files.some(([, { rows }]) => rows > 0) && `${join(out, "README.md")} shows how to train on them.`,
        report.review !== null && describeReview(report.review),
        ...leftOutSections(report, join(out, "failures.jsonl")),
      ],
    };
  },
});

function fileLine(training: string, { name, rows, longest_row: longest }: FileReport, out: string): string {
  if (name === null || longest === null) return `No row passed for ${training.toUpperCase()}, so it has no file.`;
  const rest = training === "rl" ? "text and rollout" : "text";
  const parts = `${number(longest.video_tokens)} of video, ${number(longest.text_tokens)} of ${rest}`;
  return `${join(out, name)}: ${plural(rows, "row")}. The longest, ${excerpt(longest.id)}, needs about ${number(longest.tokens)} tokens (${parts}).`;
}
