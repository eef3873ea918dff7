import { z } from "zod";
import { group, option } from "../../../support/options/declare.js";
import { callback, requiredText } from "../../../support/options/values.js";
import { decodeOptions, samplingValues } from "../options.js";

export interface GenerateProgress {
  /** The text added since the last event. */
  text: string;
  /** Tokens generated so far. */
  tokens: number;
  /** The tokens in the KV cache now. */
  cached_tokens: number;
  /** The cache's capacity. */
  cache_tokens: number;
  /** What the cache would hold had nothing been evicted. */
  full_tokens: number;
  /** Above 0 when a block has just been evicted. */
  evicted_tokens: number;
}

export const generateOptions = z
  .strictObject({
    ...decodeOptions,
    stop: option(samplingValues.stop.optional(), { help: "end before this text", heading: "Sampling" }),
    ...group("Prompt", {
      prompt: option(requiredText, { help: "the user's message, in quotes, or - to read stdin", cli: "argument" }),
      system: option(z.string().optional(), { help: "a system message" }),
      raw: option(z.boolean().optional(), { help: "feed PROMPT as it is, with no chat template" }),
    }),
    /** Called for each token. */
    onProgress: callback<(progress: GenerateProgress) => void>(),
  })
  .refine(
    ({ raw, system }) => !raw || system === undefined,
    "--system needs the chat template, which --raw leaves out.",
  );

export type GenerateOptions = z.input<typeof generateOptions>;
