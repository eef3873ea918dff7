import { z } from "zod";
import { workOptions } from "../../../jobs/work-options.js";
import { amend, group, option } from "../../../support/options/declare.js";
import {
  abortSignal,
  commaList,
  noticeCallback,
  numberFrom,
  optionalText,
  requiredText,
  textList,
  wholeNumber,
} from "../../../support/options/values.js";
import { visionModelOptions } from "../../options.js";
import { downloadOptions } from "../download/options.js";

const CAPTION_HEADING = "Vision model, for clips that have only a caption";

const searchOptions = group(
  "What to look for, and where",
  {
    folder: option(requiredText, { help: "the folder that was given to drama fetch", value: "dir", cli: "argument" }),
    candidates: option(textList, {
      help: "links, video files, folders or globs to look in",
      value: "candidate",
      cli: "argument",
    }),
    fingerprints: option(textList, { help: "someone else's fingerprints.jsonl", value: "file" }),
    id: option(commaList, { help: "only this clip, or several with commas", value: "video_id" }),
    search: option(z.boolean().optional(), { help: "search YouTube by title, as well as in the candidates" }),
    query: option(optionalText, { help: "search YouTube for these words", value: "words" }),
    results: option(wholeNumber(1, 50).default(5), { help: "videos to try from each search" }),
    accept: option(commaList, { help: "apply this clip's doubtful repair", value: "video_id" }),
    reject: option(commaList, { help: "never apply this clip's best repair", value: "video_id" }),
  },
  { resume: "ignore" },
);

// --batch is left out, since each round of the provider's batch API would download the candidates again.
const { batch, ...modelOptions } = visionModelOptions({ heading: CAPTION_HEADING, resume: "ignore" });

/** `maxFrames` and `prompt` have no resume check of their own, since the job stores one hash of them and the model. */
const captionOptions = group(CAPTION_HEADING, {
  temperature: amend(modelOptions.temperature, { shownDefault: "0, unless the server refuses it" }),
  offset: option(numberFrom(-86_400, 86_400).default(0), {
    help: "how much later the story is in the candidates",
    value: "seconds",
  }),
  maxFrames: option(wholeNumber(3, 500).default(16), { help: "frames shown of each clip", resume: "ignore" }),
  prompt: option(optionalText, { help: "your own prompt for the caption check", value: "file", resume: "ignore" }),
});

export const locateOptions = z.strictObject({
  ...searchOptions,
  ...downloadOptions,
  ...modelOptions,
  ...captionOptions,
  signal: abortSignal,
  onProgress: workOptions.onProgress,
  onNotice: noticeCallback,
});

export type LocateOptions = z.input<typeof locateOptions>;
