import { z } from "zod";
import { ggufOf } from "../../models/trained-files.js";
import {
  abortSignal,
  callback,
  nonEmptyText,
  numberFrom,
  requiredText,
  wholeNumber,
} from "../../support/options/values.js";
import type { EvictionSettings } from "./eviction/eviction.js";
import { evictionOptions } from "./eviction/eviction-options.js";
import { maskingConfig } from "./masking-config.js";
import { DEFAULT_SAMPLING } from "./sampler.js";

/** What generating and serving share. On a server, the sampling and eviction settings are its requests' defaults. */
export interface DecodeOptions extends Partial<EvictionSettings> {
  /** A GGUF file, or the output of a training. */
  model: string;
  /** The original server's settings, by their own names. An option given beside it wins. */
  blockMaskingConfig?: Record<string, unknown>;
  /** The size of the cache. By default it is fitted to the free memory. */
  cacheTokens?: number;
  /** The most tokens in a prompt and its response, evicted or not; by default what the model was trained for. */
  maxModelLen?: number;
  /** `f16` by default. */
  kvCacheDtype?: "f16" | "q8_0";
  /** A Jinja file to use in place of the model's own template. */
  chatTemplate?: string;
  /** Layers on the GPU, if there is one; all by default. */
  gpuLayers?: number;
  /** The share of a GPU's memory to fill; 0.9 by default. */
  gpuMemoryUtilization?: number;
  /** One for each physical core by default. */
  threads?: number;
  /** 0.6, 0.95 and 20 by default, as in the paper. */
  temperature?: number;
  topP?: number;
  topK?: number;
  /** No limit by default. */
  maxTokens?: number;
  seed?: number;
  signal?: AbortSignal;
  onNotice?: (message: string) => void;
}

const STOP_LIMITS = { strings: 64, chars: 1024 } as const;

/** The values that a flag and a request both take. */
export const samplingValues = {
  temperature: numberFrom(0, 100),
  topP: numberFrom(0, 1),
  topK: wholeNumber(-1),
  maxTokens: wholeNumber(1),
  // Clients send 64-bit seeds, which are past the safe integers.
  seed: z.number({ error: "must be a whole number" }).refine(Number.isInteger, "must be a whole number"),
  stop: z.union(
    [z.string().max(STOP_LIMITS.chars), z.array(z.string().max(STOP_LIMITS.chars)).max(STOP_LIMITS.strings)],
    {
      error: `must be a string or a list of up to ${STOP_LIMITS.strings}, of up to ${STOP_LIMITS.chars} characters each`,
    },
  ),
};

export const decodeOptions = {
  model: requiredText.transform(ggufOf),
  ...evictionOptions,
  blockMaskingConfig: maskingConfig.optional(),
  cacheTokens: wholeNumber(16, 2 ** 24).optional(),
  maxModelLen: wholeNumber(2, 2 ** 24).optional(),
  kvCacheDtype: z.enum(["f16", "q8_0"], { error: "must be f16 or q8_0" }).default("f16"),
  chatTemplate: nonEmptyText.optional(),
  gpuLayers: wholeNumber(0, 9999).optional(),
  gpuMemoryUtilization: numberFrom(0.01, 1).default(0.9),
  threads: wholeNumber(1, 512).optional(),
  temperature: samplingValues.temperature.default(DEFAULT_SAMPLING.temperature),
  topP: samplingValues.topP.default(DEFAULT_SAMPLING.topP),
  topK: samplingValues.topK.default(DEFAULT_SAMPLING.topK),
  maxTokens: samplingValues.maxTokens.optional(),
  seed: samplingValues.seed.optional(),
  signal: abortSignal,
  onNotice: callback<(message: string) => void>(),
};

export type DecodeSettings = z.infer<z.ZodObject<typeof decodeOptions>>;
