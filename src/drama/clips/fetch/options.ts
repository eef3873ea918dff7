import { z } from "zod";
import { inputOptions } from "../../../datasets/input-options.js";
import { modelOptions, queueOptions } from "../../../jobs/model-options.js";
import { workOptions } from "../../../jobs/work-options.js";
import { amend, group, option } from "../../../support/options/declare.js";
import { commaList, requiredText, wholeNumber } from "../../../support/options/values.js";
import { readStage, STAGES } from "../../annotations/read-annotations.js";
import { maxHeightOption } from "../../options.js";
import { DOWNLOAD_HEADING, downloadOptions } from "../download/options.js";

const outputOptions = group("Output", {
  out: option(requiredText, { help: "the folder of clips", value: "dir", resume: "ignore" }),
  maxHeight: maxHeightOption,
  overwrite: option(z.boolean().default(false), {
    help: "cut clips again that were made with another --max-height, and accept changed footage",
    resume: "ignore",
  }),
});

/** These only choose clips, so they may differ between runs (`resume: "ignore"`) to fill a folder split by split. */
const filterOptions = group(
  "Input",
  {
    ...inputOptions,
    split: amend(inputOptions.split, { shownDefault: "every split" }),
    stage: option(
      commaList.transform((texts) => texts.map(readStage)).pipe(z.array(z.enum(STAGES, "must be SFT, SFT+RL or test"))),
      {
        help: "only clips with a row of this stage: SFT, SFT+RL (or rl) or test; SFT training needs sft,rl",
        value: "name",
      },
    ),
    id: option(commaList, { help: "only this clip, or several with commas", value: "video_id" }),
  },
  { resume: "ignore" },
);

const retryOptions = group(
  DOWNLOAD_HEADING,
  {
    workers: option(wholeNumber(1, 32).default(2), { help: "most uploads to work on at once" }),
    retries: amend(modelOptions.retries, { help: "further tries after a network error" }),
    retryRemoved: option(z.boolean().default(false), { help: "ask again for uploads that the site said were removed" }),
    maxConsecutiveFailures: amend(modelOptions.maxConsecutiveFailures, {
      help: "stop after this many consecutive uploads fail, dead links aside; 0 never stops",
    }),
  },
  { resume: "ignore" },
);

export const fetchOptions = z.strictObject({
  ...outputOptions,
  ...filterOptions,
  ...downloadOptions,
  ...retryOptions,
  ...queueOptions,
  onProgress: workOptions.onProgress,
});

export type FetchOptions = z.input<typeof fetchOptions>;
export type FetchSettings = z.output<typeof fetchOptions>;
