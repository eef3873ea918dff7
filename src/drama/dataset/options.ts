import { z } from "zod";
import { inputOptions } from "../../datasets/input-options.js";
import { type ModelOptions, modelOptions } from "../../jobs/model-options.js";
import { type WorkOptions, workOptions } from "../../jobs/work-options.js";
import { nonEmptyText, numberFrom, requiredText, wholeNumber } from "../../support/options/values.js";
import { maxHeightOption } from "../clips/clip-file.js";

/** The flags of `recapkit drama build`, in camel case. `model` must see images. */
export interface DramaBuildOptions extends ModelOptions, WorkOptions {
  /** Video files, folders or globs. */
  input: string | string[];
  out: string;
  format?: "parquet" | "jsonl";
  /** The length that clips aim for; 60 by default. */
  clipSeconds?: number;
  /** In pixels; 720 by default. */
  maxHeight?: number;
  /** The share of the videos that go to the test split; 0.1 by default. */
  testShare?: number;
  /** The share of train rows with the stage `SFT+RL`; by default M-Drama's, 0.44. */
  rlShare?: number;
  /** Of captions and questions. By default that of each video's subtitles or name. */
  language?: "en" | "zh";
  /** Of subtitle files that have no byte-order mark. UTF-8 by default. */
  encoding?: string;
  /** Draw subtitles into the clips, so that a model can read what captions quote and questions ask about. */
  burnSubtitles?: boolean;
  /** For the steps that need no images: questions, their checks and the graph. `model` by default. */
  textModel?: string;
  /** Frames a second that the model sees; 1 by default. Every shot gets at least one. */
  fps?: number;
  /** The most frames in one request; 48 by default. */
  maxFrames?: number;
  /** A folder of prompt files to use in place of the shipped ones. */
  prompts?: string;
  /** A file to use in place of the shipped prompt for graphs. */
  graphPrompt?: string;
  /** Make only so many clips: those that the folder has, then the first. */
  limit?: number;
  /** Replace a dataset that was made with other settings, and remove the rows of missing videos. */
  overwrite?: boolean;
  signal?: AbortSignal;
  onNotice?: (message: string) => void;
}

const { input, encoding, signal, onNotice } = inputOptions;

export const buildOptions = z
  .strictObject({
    input,
    encoding,
    signal,
    onNotice,
    ...modelOptions,
    ...workOptions,
    out: requiredText,
    format: z.enum(["parquet", "jsonl"]).default("parquet"),
    clipSeconds: numberFrom(1, 600).default(60),
    maxHeight: maxHeightOption,
    testShare: numberFrom(0, 1).default(0.1),
    rlShare: numberFrom(0, 1).default(0.44),
    language: z.enum(["en", "zh"]).optional(),
    burnSubtitles: z.boolean().default(false),
    textModel: nonEmptyText.optional(),
    fps: numberFrom(0.05, 8).default(1),
    maxFrames: wholeNumber(1, 500).default(48),
    prompts: nonEmptyText.optional(),
    graphPrompt: nonEmptyText.optional(),
    limit: wholeNumber(1).optional(),
    overwrite: z.boolean().default(false),
  })
  .superRefine((settings, context) => {
    for (const name of ["baseUrl", "textModel", "prompts", "graphPrompt"] as const)
      if (settings[name] && !settings.model)
        context.addIssue({ code: "custom", path: [name], message: "needs --model" });
  });

export type BuildSettings = z.infer<typeof buildOptions>;
