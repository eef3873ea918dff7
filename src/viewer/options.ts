import { z } from "zod";
import { inputOptions } from "../datasets/read-rows.js";
import { type ScorerOptions, scorerOptions } from "../drama/graph/align/scorer-options.js";
import { type ServerOptions, serverOptions } from "../http/server.js";
import { type LiveModelOptions, liveModelOptions } from "../jobs/model-options.js";
import { nonEmptyText, textList } from "../support/options.js";

/** The flags of `recapkit view`, in camel case. The model and the scorer are for captions that are pasted in. */
export interface ViewerOptions extends ServerOptions, ScorerOptions, LiveModelOptions {
  /** Output folders, downloaded datasets, folders that hold several outputs, or data files. */
  input: string | string[];
  config?: string;
  /** Every split by default. */
  split?: string;
  encoding?: string;
  /** The folder of `VIDEO_ID.mp4` files. By default, `clips` in the dataset. */
  clips?: string;
  /** By default, `gt_graphs.json` in the dataset. */
  graphs?: string | string[];
  /** A file to use in place of the shipped extraction prompt. */
  graphPrompt?: string;
  onNotice?: (message: string) => void;
}

const VIEWER_PORT = 8760;

export const viewerOptions = z.strictObject({
  ...inputOptions,
  ...serverOptions(VIEWER_PORT),
  ...scorerOptions,
  ...liveModelOptions,
  clips: nonEmptyText.optional(),
  graphs: textList,
  graphPrompt: nonEmptyText.optional(),
});

export type ViewerSettings = z.infer<typeof viewerOptions>;
