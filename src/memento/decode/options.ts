import { z } from "zod";
import { resolveGgufPath } from "../../models/trained-files.js";
import { group, option, type SettingsOf } from "../../support/options/declare.js";
import {
  abortSignal,
  jsonObject,
  noticeCallback,
  numberFrom,
  optionalText,
  requiredText,
  wholeNumber,
} from "../../support/options/values.js";
import { maskingConfig } from "../microsoft/masking-config.js";
import { evictionOptions } from "./eviction/eviction-options.js";
import { DEFAULT_SAMPLING } from "./sampler.js";

/** The most stop strings in a request, and the longest. */
const STOP_LIMITS = { strings: 64, chars: 1024 } as const;
const stopString = z.string().max(STOP_LIMITS.chars);

/** Validation shared by the flags and the server's request fields. */
export const samplingValues = {
  temperature: numberFrom(0, 100),
  topP: numberFrom(0, 1),
  topK: wholeNumber(-1),
  maxTokens: wholeNumber(1),
  // Clients send 64-bit seeds, which are past the safe integers.
  seed: z.number({ error: "must be a whole number" }).refine(Number.isInteger, "must be a whole number"),
  stop: z.union([stopString, z.array(stopString).max(STOP_LIMITS.strings)], {
    error: `must be a string or a list of up to ${STOP_LIMITS.strings}, of up to ${STOP_LIMITS.chars} characters each`,
  }),
};

/** How a GGUF file is loaded. `memento eval` takes these too. */
export const ggufOptions = group("For a GGUF file", {
  chatTemplate: option(optionalText, { help: "a Jinja template, in place of the model's own", value: "file" }),
  maxModelLen: option(wholeNumber(2, 2 ** 24).optional(), {
    help: "most tokens of prompt and response, evicted or not",
    shownDefault: "the model's",
  }),
  cacheTokens: option(wholeNumber(16, 2 ** 24).optional(), {
    help: "size of the KV cache",
    shownDefault: "fitted to the free memory",
  }),
  gpuLayers: option(wholeNumber(0, 9999).optional(), {
    help: "layers on the GPU, if there is one",
    shownDefault: "all",
  }),
});

/** Shared by `generate` and `serve`. On a server, the sampling and eviction settings are defaults for its requests. */
export const decodeOptions = {
  ...group("Model", {
    model: option(requiredText.transform(resolveGgufPath), {
      help: "a GGUF file, or the --out of a training",
      value: "file",
    }),
    ...ggufOptions,
    kvCacheDtype: option(z.enum(["f16", "q8_0"], { error: "must be f16 or q8_0" }).default("f16"), {
      help: "the cache's number type; q8_0 takes half the memory and gives less exact logits",
    }),
    gpuMemoryUtilization: option(numberFrom(0.01, 1).default(0.9), { help: "share of the GPU's memory to fill" }),
    threads: option(wholeNumber(1, 512).optional(), {
      help: "CPU threads",
      shownDefault: "one for each physical core",
    }),
  }),
  ...evictionOptions,
  blockMaskingConfig: option(jsonObject.pipe(maskingConfig).optional(), {
    help: "the eviction settings in the format of Microsoft's server; a separate flag wins",
    heading: "Eviction",
  }),
  ...group("Sampling", {
    temperature: option(samplingValues.temperature.default(DEFAULT_SAMPLING.temperature), {
      help: "sampling temperature; 0 is greedy",
    }),
    topP: option(samplingValues.topP.default(DEFAULT_SAMPLING.topP), { help: "nucleus sampling's probability mass" }),
    topK: option(samplingValues.topK.default(DEFAULT_SAMPLING.topK), {
      help: "sample from this many of the likeliest tokens; 0 for no limit",
    }),
    maxTokens: option(samplingValues.maxTokens.optional(), {
      help: "most tokens in a response",
      shownDefault: "no limit",
    }),
    seed: option(samplingValues.seed.optional(), {
      help: "makes sampling repeatable",
      value: "n",
      shownDefault: "random",
    }),
  }),
  signal: abortSignal,
  onNotice: noticeCallback,
};

export type DecodeSettings = SettingsOf<typeof decodeOptions>;
