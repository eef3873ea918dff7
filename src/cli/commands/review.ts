import { z } from "zod";
import { formatLapsedRows } from "../../datasets/review/lapsed-rows.js";
import { CHOICE_HELP, CHOICES, type Choice } from "../../datasets/review/settle.js";
import { defineCommand } from "../../jobs/command/command.js";
import { option } from "../../support/options/declare.js";
import { plural } from "../../support/text.js";
import { settleOptions } from "../../viewer/review/options.js";

/** Why some rows may still be undecided after each choice. */
const WHY_UNDECIDED: Record<Choice, string> = {
  keep: "--keep cannot carry over an edit of something that has changed, nor a decision whose row cannot be found.",
  reject: "A row that cannot be found cannot be rejected. If it is there in another form, reject it in the viewer.",
  discard: "",
};

function choiceFlag(choice: Choice): z.ZodOptional<z.ZodBoolean> {
  const conflicts = CHOICES.filter((other) => other !== choice);
  return option(z.boolean().optional(), { help: CHOICE_HELP[choice], conflicts });
}

/** A person's decision on a row lapses when the row changes or goes. Deciding on it again settles it. */
export const command = defineCommand({
  description: "List the rows whose review no longer applies, or decide on them all at once.",
  options: settleOptions,
  flags: { keep: choiceFlag("keep"), reject: choiceFlag("reject"), discard: choiceFlag("discard") },
  common: [...CHOICES, "id"],
  interrupt: { resumes: false },
  async run(options, flags) {
    const { settleReview } = await import("../../viewer/review/settle-review.js");
    const choice = CHOICES.find((name) => flags[name]);
    const report = await settleReview({ ...options, choice });
    const { settled, lapsed } = report;
    return {
      document: report,
      hasFaults: lapsed.length > 0,
      sections: [
        settled.length > 0 && `Decided on ${plural(settled.length, "row")}. In the viewer, u takes that back.`,
        lapsed.length > 0 && !options.id && choice && WHY_UNDECIDED[choice],
        lapsed.length > 0 ? formatLapsedRows(lapsed, [options.input].flat()) : "No review has lapsed.",
      ],
    };
  },
});
