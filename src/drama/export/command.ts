import { join } from "node:path";
import { type Command, Option } from "commander";
import { INPUT_HELP } from "../../datasets/input-options.js";
import {
  ACCEPTED_ONLY_HELP,
  addInputFlags,
  CLIPS_HELP,
  collect,
  GRAPHS_HELP,
  toNumber,
} from "../../jobs/command/flags.js";
import { describeReview, leftOutSections, number, rowsLine } from "../../jobs/command/render.js";
import { runCommand } from "../../jobs/command/run-command.js";
import { excerpt, plural } from "../../support/text.js";
import type { DramaExportOptions } from "./export-drama.js";
import type { FileReport } from "./training-file.js";

export function dramaExportCommand(parent: Command): void {
  const command = parent
    .command("export")
    .description("write annotations, clips and graphs as a trainer's SFT and RL files")
    .argument("<INPUT...>", INPUT_HELP)
    .optionsGroup("Output:")
    .addOption(
      new Option("--to <trainer>", "whose files to write; required")
        .choices(["trl", "verl", "easyr1", "llama-factory", "ms-swift", "saga"])
        .makeOptionMandatory(),
    )
    .requiredOption("--out <dir>", "the folder to write (required)")
    .option("--stage <name>", "sft or rl for only that file, or sft,rl (default: both)")
    .option("--accepted-only", ACCEPTED_ONLY_HELP)
    .option("--system-prompt <file>", "your own instructions; evaluate with the same file")
    .option("--max-tokens <n>", "refuse a row whose video and text need more (default: 16384)", toNumber)
    .option("--overwrite", "replace an export that was made with other settings");
  addInputFlags(command)
    .option("--clips <dir>", CLIPS_HELP)
    .option("--graphs <file>", GRAPHS_HELP, collect)
    .optionsGroup("Options:")
    .option("--json", "print one JSON document")
    .action((input: string[], { json, ...flags }: Omit<DramaExportOptions, "input"> & { json?: boolean }) =>
      runCommand(
        json,
        async (hooks) => {
          const { exportDrama } = await import("./export-drama.js");
          const { TARGETS } = await import("./trainers.js");
          const report = await exportDrama({ ...flags, ...hooks, input });
          const files = Object.entries(report.files);
          const hasRows = files.some(([, { rows }]) => rows > 0);
          return {
            document: report,
            hasFaults: report.rows.failed > 0,
            sections: [
              `${rowsLine(report.rows)}.`,
              files.map(([training, file]) => fileLine(training, file, flags.out)).join("\n"),
              !report.settings.stage && TARGETS[flags.to].lacks,
              hasRows && `${join(flags.out, "README.md")} shows how to train on them.`,
              report.review !== null && describeReview(report.review),
              ...leftOutSections(report, join(flags.out, "failures.jsonl")),
            ],
          };
        },
        { resumes: false },
      ),
    );
  const split = command.options.find(({ long }) => long === "--split");
  if (split) split.description = "the rows to export; test gives only an RL file (default: train)";
}

function fileLine(training: string, { name, rows, longest_row: longest }: FileReport, out: string): string {
  if (name === null || longest === null) return `No row passed for ${training.toUpperCase()}, so it has no file.`;
  const rest = training === "rl" ? "text and rollout" : "text";
  const parts = `${number(longest.video_tokens)} of video, ${number(longest.text_tokens)} of ${rest}`;
  return `${join(out, name)}: ${plural(rows, "row")}. The longest, ${excerpt(longest.id)}, needs about ${number(longest.tokens)} tokens (${parts}).`;
}
