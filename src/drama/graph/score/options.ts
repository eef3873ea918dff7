import { z } from "zod";
import { inputOptions } from "../../../datasets/input-options.js";
import { liveModelOptions } from "../../../jobs/model-options.js";
import { option } from "../../../support/options/declare.js";
import { abortSignal, noticeCallback, optionalText } from "../../../support/options/values.js";
import { graphPromptOption } from "../../options.js";
import { scorerOptions } from "../align/scorer-options.js";
import type { SceneGraph } from "../schema.js";

/** A graph, a caption, or a path to either. Pass generated text as `{ caption }`, so that it is never taken for a path. */
export type ScoreInput = string | SceneGraph | { caption: string };

const scoreInput = z.union([z.string(), z.custom<ScoreInput>((value) => typeof value === "object" && value !== null)], {
  error: "must be text or a graph",
});

export const scoreOptions = z.strictObject({
  reference: option(scoreInput, { help: "a file of graphs or captions, -, or the caption itself", cli: "argument" }),
  candidate: option(scoreInput, { help: "what to score against it, in any of the same forms", cli: "argument" }),
  id: option(optionalText, {
    help: "pick a graph from a file that holds several",
    value: "video_id",
    heading: "Input",
  }),
  encoding: inputOptions.encoding,
  ...scorerOptions,
  ...liveModelOptions,
  graphPrompt: graphPromptOption,
  signal: abortSignal,
  onNotice: noticeCallback,
});

export type ScoreOptions = z.input<typeof scoreOptions>;
export type ScoreSettings = z.output<typeof scoreOptions>;
