import { z } from "zod";
import { inputOptions } from "../datasets/input-options.js";
import { scorerOptions } from "../drama/graph/align/scorer-options.js";
import { clipsOption, graphPromptOption, graphsOption } from "../drama/options.js";
import { serverOptions } from "../http/server-options.js";
import { liveModelOptions } from "../jobs/model-options.js";
import { amend } from "../support/options/declare.js";

const VIEWER_PORT = 8760;

/** The options of `recapkit view`. The model and scorer options apply to captions pasted into the alignment page. */
export const viewerOptions = z.strictObject({
  ...inputOptions,
  input: amend(inputOptions.input, {
    help: "an output folder, a downloaded dataset, a data file, or a folder of outputs; two evaluations to compare",
    value: "dir",
  }),
  split: amend(inputOptions.split, { shownDefault: "every one" }),
  clips: clipsOption,
  graphs: graphsOption,
  ...serverOptions(VIEWER_PORT),
  ...scorerOptions,
  ...liveModelOptions,
  graphPrompt: graphPromptOption,
});

export type ViewerOptions = z.input<typeof viewerOptions>;
export type ViewerSettings = z.output<typeof viewerOptions>;
