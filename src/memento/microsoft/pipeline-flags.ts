import { z } from "zod";
import { group, type OptionsOf, option, parseOptions } from "../../support/options/declare.js";
import { optionalText, textList, wholeNumber } from "../../support/options/values.js";
import type { MementoBuildOptions } from "../dataset/options.js";

/** These flags do nothing: every reply is saved at once, and the problem and the exact trace are always written. */
const ignored = { help: "", cli: "hidden" } as const;

/** The flags of Microsoft's pipeline that have another name here, or are not needed. */
export const pipelineFlags = group("Flags of Microsoft's pipeline", {
  input: option(textList, { help: "an INPUT", value: "path" }),
  outputDir: option(optionalText, { help: "--out with --pipeline-results", value: "dir", conflicts: ["out"] }),
  maxIterations: option(wholeNumber(0, 11).optional(), {
    help: "versions of a memento: --max-rewrites plus 1",
    conflicts: ["maxRewrites"],
  }),
  earlyStop: option(z.boolean().default(true), { help: "--max-consecutive-failures 0" }),
  batchSize: option(z.string().optional(), ignored),
  checkpointEvery: option(z.string().optional(), ignored),
  includeProblem: option(z.boolean().optional(), ignored),
  includeOriginalCot: option(z.boolean().optional(), ignored),
});

/** Translates the pipeline's flags into the options of `memento build`. */
export function applyPipelineFlags(
  options: MementoBuildOptions,
  flags: OptionsOf<typeof pipelineFlags>,
): MementoBuildOptions {
  const { input, outputDir, maxIterations, earlyStop } = parseOptions(z.object(pipelineFlags), flags);
  return {
    ...(maxIterations === 0 && options.model && { judge: "none" }),
    ...options,
    input: [options.input, input].flat(),
    ...(outputDir !== undefined && { out: outputDir, pipelineResults: true }),
    ...(maxIterations !== undefined && { maxRewrites: Math.max(0, maxIterations - 1) }),
    ...(!earlyStop && { maxConsecutiveFailures: 0 }),
  };
}
