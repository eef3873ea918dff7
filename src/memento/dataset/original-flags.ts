import { type Command, Option } from "commander";
import { collect, toNumber } from "../../jobs/command/flags.js";
import { RecapkitError } from "../../support/errors.js";
import type { MementoBuildOptions } from "./options.js";

/** The flags of the original pipeline that have another name here, or are no longer needed. */
export interface OriginalFlags {
  input?: string[];
  outputDir?: string;
  maxIterations?: number;
  earlyStop?: boolean;
  batchSize?: string;
  checkpointEvery?: string;
  includeProblem?: boolean;
  includeOriginalCot?: boolean;
}

export function addOriginalFlags(command: Command): Command {
  command
    .optionsGroup("The original pipeline's names:")
    .option("--input <path>", "an INPUT", collect)
    .addOption(new Option("--output-dir <dir>", "--out with --pipeline-results").conflicts("out"))
    .addOption(
      new Option("--max-iterations <n>", "versions of a memento: --max-rewrites plus 1")
        .argParser(toNumber)
        .conflicts("maxRewrites"),
    )
    .option("--no-early-stop", "--max-consecutive-failures 0");
  // Every reply is saved at once, and the problem and the exact text are always written.
  for (const flag of ["--batch-size <n>", "--checkpoint-every <n>", "--include-problem", "--include-original-cot"]) {
    command.addOption(new Option(flag).hideHelp());
  }
  return command;
}

export function translateOriginalFlags(
  inputs: string[],
  flags: OriginalFlags & Omit<MementoBuildOptions, "input">,
): MementoBuildOptions {
  const {
    input = [],
    outputDir,
    maxIterations,
    earlyStop,
    batchSize,
    checkpointEvery,
    includeProblem,
    includeOriginalCot,
    ...own
  } = flags;
  if (maxIterations !== undefined && !(Number.isInteger(maxIterations) && maxIterations >= 0 && maxIterations <= 11)) {
    throw new RecapkitError("bad_option", "--max-iterations: must be a whole number from 0 to 11");
  }
  return {
    ...(maxIterations === 0 && own.model && { judge: "none" }),
    ...own,
    input: [...inputs, ...input],
    ...(outputDir !== undefined && { out: outputDir, pipelineResults: true }),
    ...(maxIterations !== undefined && { maxRewrites: Math.max(0, maxIterations - 1) }),
    ...(earlyStop === false && { maxConsecutiveFailures: 0 }),
  };
}
