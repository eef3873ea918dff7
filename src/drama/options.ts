import { MODEL_HEADING } from "../jobs/model-options.js";
import { option } from "../support/options/declare.js";
import { optionalText, textList } from "../support/options/values.js";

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
