import { join } from "node:path";
import { type Command, Option } from "commander";
import { addGeneralFlags, addInputFlags, addModelFlags, INPUT_HELP, toNumber } from "../../jobs/command/flags.js";
import { COST_LIMIT_ADVICE, describeEstimate, withStopNotice } from "../../jobs/command/long-job.js";
import { leftOutSections, number, rowsLine, shellWord, usageTable } from "../../jobs/command/render.js";
import { type Outcome, runCommand } from "../../jobs/command/run-command.js";
import { percent, plural } from "../../support/text.js";
import { describeNotes } from "../rows/notes.js";
import type { MementoBuildOptions } from "./options.js";
import { addOriginalFlags, type OriginalFlags, translateOriginalFlags } from "./original-flags.js";
import type { MementoBuildReport } from "./report.js";

type Flags = Omit<MementoBuildOptions, "input"> &
  OriginalFlags & { json?: boolean; estimate?: boolean; paperObjective?: boolean };

export function mementoBuildCommand(parent: Command): void {
  const command = parent
    .command("build")
    .summary("turn reasoning traces into a memento dataset")
    .description(
      "Turn reasoning traces into a memento dataset. The same command again resumes, and retries failed rows.",
    )
    .argument("[INPUT...]", INPUT_HELP)
    .optionsGroup("Output:")
    .option("--out <dir>", "the dataset folder (required)")
    .addOption(new Option("--format <name>", "of the data files; parquet by default").choices(["parquet", "jsonl"]))
    .option("--pipeline-results", "also write the original's pipeline_results.jsonl")
    .option("--overwrite", "build the folder again with other settings, reusing stored replies");
  addInputFlags(command)
    .option("--limit <n>", "read only the first n traces", toNumber)
    .option("--problem-field <path>", "field with the problem; a path such as meta.question works")
    .option("--response-field <path>", "field with tagged thinking and the answer, or with messages")
    .option("--thinking-field <path>", "field with the thinking alone")
    .option("--answer-field <path>", "field with the reply that follows the thinking")
    .option("--id-field <path>", "field with the row's id")
    .addOption(
      new Option("--untagged <what>", "a response with no think tags is all thinking, or is skipped").choices([
        "thinking",
        "skip",
      ]),
    )
    .option("--keep-unfinished", "keep traces that only look cut off")
    .optionsGroup("Blocks:")
    .option("--mean-block-tokens <low,high>", "bounds on a trace's mean block (default: 400,2000)", (text) =>
      text.split(/[,:-]/).map(Number),
    )
    .addOption(
      new Option("--paper-objective", "no bounds on the mean block, as in the paper").conflicts("meanBlockTokens"),
    )
    .option("--min-block-tokens <n>", "smallest block (default: 200)", toNumber)
    .option("--max-block-size <n>", "most sentences in a block", toNumber)
    .option("--variance-penalty <x>", "weight of uneven block sizes (default: 0.5)", toNumber);
  addModelFlags(command)
    .optionsGroup("Stages:")
    .addOption(
      new Option("--judge <which>", "which mementos to judge; all by default, flagged is the thrifty mode").choices([
        "all",
        "flagged",
        "none",
      ]),
    )
    .addOption(
      new Option("--scorer <which>", "what rates the gaps; the model, unless --judge is flagged").choices([
        "model",
        "builtin",
      ]),
    )
    .option("--two-pass-scoring", "score twice and take the mean")
    .option("--max-rewrites <n>", "tries to improve a memento (default: 2)", toNumber)
    .option("--score-threshold <x>", "rewrite a memento that scores less (default: 8)", toNumber)
    .option("--reject-below <x>", "fail a trace if a memento still scores less (default: 4)", toNumber)
    .option("--score-model <name>", "(default: --model)")
    .option("--compress-model <name>", "(default: --model)")
    .option("--judge-model <name>", "(default: --model)")
    .option("--rewrite-model <name>", "(default: the compressing model)")
    .option("--prompts <dir>", "folder of prompt files to use in place of the shipped ones");
  addGeneralFlags(addOriginalFlags(command)).action(
    (inputs: string[], { json, estimate, paperObjective, ...flags }: Flags) =>
      runCommand(json, async (hooks) => {
        const { buildMementos, estimateMementos } = await import("./build-mementos.js");
        const options = {
          ...translateOriginalFlags(inputs, flags),
          ...(paperObjective && { meanBlockTokens: false as const }),
          ...hooks,
        };
        if (estimate) return describeEstimate(await estimateMementos(options), "thinking");
        return describeBuild(await withStopNotice(buildMementos(options), hooks, options.out), options.out);
      }),
  );
}

function describeBuild(report: MementoBuildReport, out: string): Outcome {
  const { rows, statistics, methods, usage, status } = report;
  const quality = [
    `${plural(statistics.blocks, "block")} of ${number(Math.round(statistics.mean_block_tokens ?? 0))} tokens on average. Scorer: ${methods.scorer}. Compressor: ${methods.compressor}.`,
    `Mementos take ${percent(statistics.token_ratio)} of their blocks' tokens.`,
    statistics.reused_numbers_kept !== null &&
      `They keep ${percent(statistics.reused_numbers_kept)} of the numbers that later reasoning reuses.`,
    statistics.judged_mementos > 0 &&
      `Of the ${number(statistics.judged_mementos)} judged, ${percent(statistics.judged_8_or_better)} score 8 or better.`,
    ...describeNotes(report.notes).map((note) => `Note: ${note}`),
  ];
  return {
    document: report,
    hasFaults: rows.failed > 0 || status !== "finished",
    sections: [
      `${out}: ${status === "finished" ? "" : "stopped at the cost limit, after "}${rowsLine(rows)}.`,
      rows.written > 0 && quality.filter(Boolean).join("\n"),
      usage.calls > 0 && usageTable(usage),
      ...leftOutSections(report, join(out, "failures.jsonl")),
      status === "cost_limit" && COST_LIMIT_ADVICE,
      status === "finished" &&
        rows.written > 0 &&
        `Next: recapkit memento check ${shellWord(out)}, or recapkit view ${shellWord(out)}`,
    ],
  };
}
