import { z } from "zod";
import { MODEL_HEADING, modelOptions } from "../jobs/model-options.js";
import { amend, infoOf, type OptionInfo, option } from "../support/options/declare.js";
import { optionalText, textList, wholeNumber } from "../support/options/values.js";

// Options that several drama commands take.

export const clipsOption = option(optionalText, {
  help: "the folder of VIDEO_ID.mp4 files",
  value: "dir",
  shownDefault: "clips, in the input's folder",
  heading: "Input",
});

export const graphsOption = option(textList, {
  help: "the clips' scene graphs",
  value: "file",
  shownDefault: "gt_graphs.json, in the input's folder",
  heading: "Input",
});

export const graphPromptOption = option(optionalText, {
  help: "your own prompt for extracting a graph; the reply may be lines or JSON",
  value: "file",
  heading: MODEL_HEADING,
});

export const systemPromptOption = option(optionalText, {
  help: "your own instructions; evaluate with the same file",
  value: "file",
});

/** The kinds of training that `drama export` and `drama train` are for. */
export const stageOption = z.preprocess(
  (given: "sft" | "rl" | "sft,rl") => String(given).toLowerCase().replaceAll(" ", ""),
  z.enum(["sft", "rl", "sft,rl"], "must be sft, rl or sft,rl"),
);

export const maxHeightOption = option(wholeNumber(32, 8192).default(720), {
  help: "scale taller clips down",
  value: "pixels",
});

/** The shared model options, with `changes` made to those under the "Model" heading. */
export function visionModelOptions(changes: Partial<OptionInfo>): typeof modelOptions {
  const entries = Object.entries(modelOptions).map(([name, schema]) => [
    name,
    infoOf(schema).heading === MODEL_HEADING ? amend(schema, changes) : schema,
  ]);
  return Object.fromEntries(entries);
}
