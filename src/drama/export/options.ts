import { z } from "zod";
import { inputOptions } from "../../datasets/input-options.js";
import { reviewOptions } from "../../datasets/review/review-options.js";
import { workOptions } from "../../jobs/work-options.js";
import { amend, group, option } from "../../support/options/declare.js";
import { relativeToOut } from "../../support/options/resume.js";
import { nonEmptyText, requiredText, wholeNumber } from "../../support/options/values.js";
import { clipsOption, graphsOption, stageOption, systemPromptOption } from "../options.js";

const TRAINERS = ["trl", "verl", "easyr1", "llama-factory", "ms-swift", "saga"] as const;
export type Trainer = (typeof TRAINERS)[number];

const relativePath = (path: string, settings: Record<string, unknown>): string => relativeToOut([path], settings)[0];

const outputOptions = group("Output", {
  to: option(z.enum(TRAINERS, `must be one of ${TRAINERS.join(", ")}`), {
    help: `whose files to write: ${TRAINERS.join(", ")}`,
    value: "trainer",
  }),
  out: option(requiredText, { help: "the folder to write", value: "dir", resume: "ignore" }),
  stage: option(stageOption.transform((stage) => (stage === "sft,rl" ? undefined : stage)).optional(), {
    help: "sft or rl for only that file, or sft,rl",
    value: "name",
    shownDefault: "both",
    // The schema also takes capitals and spaces, which a list of choices would refuse.
    parse: String,
  }),
  systemPrompt: amend(systemPromptOption, { stored: relativePath }),
  // The default is the paper's limit on a supervised row.
  maxTokens: option(wholeNumber(1).default(16_384), { help: "refuse a row whose video and text need more tokens" }),
  overwrite: option(z.boolean().default(false), {
    help: "replace an export that was made with other settings",
    resume: "ignore",
  }),
});

export const exportOptions = z.strictObject({
  ...outputOptions,
  ...inputOptions,
  config: amend(inputOptions.config, { resume: "ignore" }),
  split: option(nonEmptyText.toLowerCase().default("train"), {
    help: "the split to export; test gives only an RL file",
    value: "name",
    heading: "Input",
  }),
  acceptedOnly: amend(reviewOptions.acceptedOnly, { stored: (isSet) => isSet || undefined }),
  clips: amend(clipsOption, { stored: relativePath }),
  graphs: amend(graphsOption, { stored: relativeToOut }),
  onProgress: workOptions.onProgress,
});

export type DramaExportOptions = z.input<typeof exportOptions>;
