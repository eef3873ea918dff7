import { defineCommand } from "../../../jobs/command/command.js";
import { scoreOptions } from "./options.js";

export const command = defineCommand({
  description:
    "Score one caption or graph against another. It shows which claims matched, are missing, contradicted or invented, and how they give the score.",
  options: scoreOptions,
  common: ["id", "profile", "classifierUrl"],
  interrupt: { resumes: false },
  async run(options) {
    const { scoreCaption } = await import("./score-caption.js");
    const { describeScore } = await import("./describe-score.js");
    const report = await scoreCaption(options);
    return { document: report, sections: describeScore(report) };
  },
});
