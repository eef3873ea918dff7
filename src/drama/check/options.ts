import { z } from "zod";
import { inputOptions } from "../../datasets/input-options.js";
import { workOptions } from "../../jobs/work-options.js";
import { amend } from "../../support/options/declare.js";
import { clipsOption, graphsOption } from "../options.js";

export const checkOptions = z.strictObject({
  ...inputOptions,
  split: amend(inputOptions.split, { shownDefault: "every split" }),
  graphs: graphsOption,
  clips: amend(clipsOption, {
    help: "check each VIDEO_ID.mp4 in this folder: presence, length and every frame",
    shownDefault: undefined,
  }),
  ...workOptions,
});

export type DramaCheckOptions = z.input<typeof checkOptions>;
export type CheckSettings = z.output<typeof checkOptions>;
