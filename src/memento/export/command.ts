import { join } from "node:path";
import { type Command, Option } from "commander";
import { INPUT_HELP } from "../../datasets/input-options.js";
import { ACCEPTED_ONLY_HELP, addGeneralFlags, addInputFlags, collect, toNumber } from "../../jobs/command/flags.js";
import { describeReview, leftOutSections, number, rowsLine } from "../../jobs/command/render.js";
import { runCommand } from "../../jobs/command/run-command.js";
import type { MementoExportOptions } from "./export-mementos.js";

export function mementoExportCommand(parent: Command): void {
  const command = parent
    .command("export")
    .description("write a memento dataset as chat rows for a trainer")
    .argument("<INPUT...>", INPUT_HELP)
    .optionsGroup("Output:")
    .addOption(
      new Option("--to <trainer>", "whose files to write; required")
        .choices(["trl", "llama-factory", "ms-swift"])
        .makeOptionMandatory(),
    )
    .requiredOption("--out <dir>", "the folder to write (required)")
    .option("--control", "write the same rows as plain reasoning, with no mementos")
    .option("--overwrite", "replace an export that was made with other settings")
    .optionsGroup("Filters:")
    .option("--accepted-only", ACCEPTED_ONLY_HELP)
    .option("--min-score <x>", "lowest judge score that any memento of a row may have", toNumber)
    .option("--min-tokens <n>", "of the problem and the response together", toNumber)
    .option("--max-tokens <n>", "of the problem and the response together", toNumber)
    .option("--require-answer", "leave out rows with no answer after the thinking")
    .option("--require-carry-over", "leave out rows with a memento that fails the carry-over check")
    .option("--dedupe", "keep the first of rows with the same problem and reasoning")
    .option("--exclude <benchmark>", "leave out rows that overlap this INPUT's problems; may be repeated", collect)
    .option("--exclude-field <path>", "the benchmark's field with the problem")
    .option("--sample <n>", "keep n of the rows that pass", toNumber)
    .option("--seed <n>", "chooses the sample (default: 0)", toNumber);
  addGeneralFlags(addInputFlags(command)).action(
    (input: string[], { json, ...flags }: Omit<MementoExportOptions, "input"> & { json?: boolean }) =>
      runCommand(
        json,
        async (hooks) => {
          const { exportMementos } = await import("./export-mementos.js");
          const report = await exportMementos({ ...flags, ...hooks, input });
          const { rows, tokens } = report;
          const size = `With mementos they hold ${number(tokens.total)} tokens, and the longest row ${number(tokens.longest_row)}.`;
          return {
            document: report,
            hasFaults: rows.failed > 0,
            sections: [
              `${join(flags.out, "train.jsonl")}: ${rowsLine(rows)}.`,
              rows.written > 0 && `${size}\n${join(flags.out, "README.md")} shows how to load them.`,
              report.review !== null && describeReview(report.review),
              ...leftOutSections(report, join(flags.out, "failures.jsonl")),
            ],
          };
        },
        { resumes: false },
      ),
  );
}
