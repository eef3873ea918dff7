import { z } from "zod";
import { inputOptions } from "../../datasets/input-options.js";
import { workOptions } from "../../jobs/work-options.js";
import { amend, group, option } from "../../support/options/declare.js";
import { isHigherLimit } from "../../support/options/resume.js";
import { numberFrom, optionalText, requiredText, wholeNumber } from "../../support/options/values.js";
import { graphPromptOption, maxHeightOption, visionModelOptions } from "../options.js";

const VISION_HEADING = "Vision model (with none, nothing is sent, and only clips and shots are made)";

/** Lets a resumed run change a model option only if its stored value, `before`, shows that no model was used then. */
export function hadNoModel(before: unknown): boolean {
  return before === undefined;
}

const outputOptions = group("Output", {
  out: option(requiredText, { help: "the dataset folder", value: "dir", resume: "ignore" }),
  format: option(z.enum(["parquet", "jsonl"]).default("parquet"), { help: "format of the data files" }),
  overwrite: option(z.boolean().default(false), {
    help: "build again with other settings or without missing videos, reusing stored replies",
    resume: "ignore",
  }),
});

const clipOptions = group("Clips", {
  clipSeconds: option(numberFrom(1, 600).default(60), { help: "the length that clips aim for", value: "n" }),
  maxHeight: maxHeightOption,
  burnSubtitles: option(z.boolean().default(false), {
    help: "draw subtitles into the clips, so that questions may be about what is said",
  }),
  encoding: amend(inputOptions.encoding, { help: "encoding of subtitle files with no byte-order mark" }),
  testShare: option(numberFrom(0, 1).default(0.1), { help: "share of the videos that go to the test split" }),
  limit: option(wholeNumber(1).optional(), {
    help: "make only n clips: those that the folder has, then the first new ones",
    resume: isHigherLimit,
  }),
});

const { model, temperature, extraBody, ...requestOptions } = visionModelOptions({ heading: VISION_HEADING });

const visionOptions = group(
  VISION_HEADING,
  {
    model: amend(model, { help: "a model that sees images, on any OpenAI-compatible server" }),
    textModel: option(optionalText, {
      help: "the model for questions, their checks and graphs",
      value: "name",
      shownDefault: "--model",
    }),
    fps: option(numberFrom(0.05, 8).default(1), { help: "frames a second that the model sees; at least one a shot" }),
    maxFrames: option(wholeNumber(1, 500).default(48), { help: "most frames in one request" }),
    rlShare: option(numberFrom(0, 1).default(0.44), { help: "share of train rows with the stage SFT+RL" }),
    language: option(z.enum(["en", "zh"]).optional(), {
      help: "language of the captions and questions",
      shownDefault: "that of each video's subtitles, or name",
    }),
    temperature,
    extraBody,
    prompts: option(optionalText, { help: "folder of prompt files to use in place of the shipped ones", value: "dir" }),
    graphPrompt: graphPromptOption,
  },
  { resume: hadNoModel },
);

/** The dataset card lists the stored settings in this order. */
export const buildOptions = z
  .strictObject({
    input: amend(inputOptions.input, { help: "video files, folders or globs", value: "video" }),
    ...outputOptions,
    ...clipOptions,
    ...visionOptions,
    ...requestOptions,
    ...workOptions,
    signal: inputOptions.signal,
    onNotice: inputOptions.onNotice,
  })
  .superRefine((settings, context) => {
    for (const name of ["baseUrl", "textModel", "prompts", "graphPrompt"] as const)
      if (settings[name] && !settings.model)
        context.addIssue({ code: "custom", path: [name], message: "needs --model" });
  });

export type DramaBuildOptions = z.input<typeof buildOptions>;
export type BuildSettings = z.output<typeof buildOptions>;
