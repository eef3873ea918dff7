import { type Command, Option } from "commander";
import { lapsedLines } from "../../datasets/review/lapsed-rows.js";
import { CHOICE_HELP, CHOICES, type Choice } from "../../datasets/review/settle.js";
import { addInputFlags, collect, INPUT_HELP } from "../../jobs/command/flags.js";
import { runCommand } from "../../jobs/command/run-command.js";
import { plural } from "../../support/text.js";
import type { SettleReviewOptions } from "../../viewer/settle-review.js";

type Flags = Omit<SettleReviewOptions, "input" | "choice"> & Partial<Record<Choice | "json", boolean>>;

const LEFT: Record<Choice, string> = {
  keep: "--keep cannot carry over an edit of something that has changed, nor a decision whose row cannot be found.",
  reject: "A row that cannot be found cannot be rejected. If it is there in another form, reject it in the viewer.",
  discard: "",
};

export function reviewCommand(parent: Command): void {
  const command = parent
    .command("review")
    .summary("decide on rows that have changed since they were reviewed")
    .description("List the rows whose review no longer applies, or decide on them all at once.")
    .argument("<INPUT...>", INPUT_HELP);
  for (const [choice, help] of Object.entries(CHOICE_HELP))
    command.addOption(new Option(`--${choice}`, help).conflicts(CHOICES.filter((other) => other !== choice)));
  addInputFlags(
    command.option("--id <id>", "only this row; may be repeated, or a list with commas", collect),
    "every one",
  )
    .option("--json", "print one JSON document")
    .action((input: string[], given: Flags) => {
      const { json, keep, reject, discard, ...flags } = given;
      const choice = CHOICES.find((name) => given[name]);
      return runCommand(
        json,
        async ({ signal, onNotice }) => {
          const { settleReview } = await import("../../viewer/settle-review.js");
          const report = await settleReview({ ...flags, input, choice, signal, onNotice });
          const { settled, lapsed } = report;
          return {
            document: report,
            hasFaults: lapsed.length > 0,
            sections: [
              settled.length > 0 && `Decided on ${plural(settled.length, "row")}. In the viewer, u takes that back.`,
              lapsed.length > 0 && !flags.id && choice && LEFT[choice],
              lapsed.length > 0 ? lapsedLines(lapsed, input) : "No review has lapsed.",
            ],
          };
        },
        { resumes: false },
      );
    });
}
