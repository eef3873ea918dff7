import { z } from "zod";
import { inputOptions } from "../../datasets/input-options.js";
import { workOptions } from "../../jobs/work-options.js";
import { amend, group, option } from "../../support/options/declare.js";
import { nonEmptyText, numberFrom, optionalText, textList } from "../../support/options/values.js";
import { DEFAULT_EVICTION, evictionOptions } from "../decode/eviction/eviction-options.js";
import { traceOptions } from "../traces/trace-options.js";
import { NAMED_MODELS } from "./named-models.js";

export const DEFAULT_TOKENIZER = "cl100k_base";

/** `memento kv` replays saved responses with no model, so eviction settings default to those saved in each row. */
const asRecorded = (fallback: number | string) => ({ shownDefault: `as the row records, else ${fallback}` });

const reportOptions = group("Report", {
  model: option(textList.unwrap().default(Object.keys(NAMED_MODELS)), {
    help: "a model to give gigabytes for: a config.json, its folder, or a hub model",
    value: "name",
  }),
  gpuMemory: option(numberFrom(0.1, 100_000).default(80), { help: "the GPU to count requests for", value: "gb" }),
  plot: option(nonEmptyText.regex(/\.svg$/i, "must be a file name that ends in .svg").optional(), {
    help: "draw one response's cache in this SVG file",
    value: "file",
  }),
  plotRow: option(optionalText, { help: "the row to draw", value: "id", shownDefault: "the longest" }),
});

export const replayOptions = z
  .strictObject({
    ...inputOptions,
    problemField: traceOptions.problemField,
    responseField: traceOptions.responseField,
    tokenizer: option(optionalText, {
      help: "a tokenizer.json, its folder, or a hub model",
      value: "name",
      shownDefault: DEFAULT_TOKENIZER,
    }),
    keepLastNBlocks: amend(evictionOptions.keepLastNBlocks, asRecorded(DEFAULT_EVICTION.keepLastNBlocks)),
    maskDelimiters: amend(evictionOptions.maskDelimiters, asRecorded("no")),
    keepLastBlockForAnswer: amend(evictionOptions.keepLastBlockForAnswer, asRecorded("no")),
    restartMode: evictionOptions.restartMode,
    ...reportOptions,
    ...workOptions,
  })
  .refine(({ plot, plotRow }) => plot !== undefined || plotRow === undefined, "--plot-row needs --plot FILE.svg.");

export type ReplayOptions = z.input<typeof replayOptions>;
