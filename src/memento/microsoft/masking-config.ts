import { z } from "zod";
import { nonEmptyText, wholeNumber } from "../../support/options/values.js";
import type { EvictionSettings } from "../decode/eviction/eviction.js";
import { evictionOptions } from "../decode/eviction/eviction-options.js";
import { DELIMITERS } from "../format.js";

/** The KV cache eviction settings as Microsoft's Memento server names them. They may also be top-level request fields. */
export const evictionFields = {
  keep_last_n_blocks: evictionOptions.keepLastNBlocks,
  mask_delimiters: evictionOptions.maskDelimiters,
  keep_last_block_for_answer: evictionOptions.keepLastBlockForAnswer,
  max_block_tokens: evictionOptions.maxBlockTokens,
  restart_mode: evictionOptions.restartMode,
};

/** The `block_masking_config` field of a request. */
export const requestMasking = z.strictObject({
  ...evictionFields,
  enable: z.boolean().optional(),
  compact_on_summary_end: z.boolean().optional(),
  debug: z.boolean().optional(),
});

/** A token, given by its text or its id. */
const token = z.union([nonEmptyText, wholeNumber(0)]).optional();

/** The `--block-masking-config` flag of Microsoft's server. */
export const maskingConfig = requestMasking.extend({
  block_start_token: token,
  block_end_token: token,
  summary_start_token: token,
  summary_end_token: token,
  require_assistant_section: z.boolean().optional(),
  // Turns are found from the chat template, so these two are accepted and ignored.
  im_start_token: token,
  assistant_token: token,
});

export type MaskingConfig = z.infer<typeof maskingConfig>;

/** The four delimiters, in the order of `DELIMITERS`: those that the config names, or else the standard ones. */
export function delimiterNames(config: MaskingConfig = {}): string[] {
  const names = ["block_start", "block_end", "summary_start", "summary_end"] as const;
  return names.map((name, index) => String(config[`${name}_token`] ?? DELIMITERS[index]));
}

/** A setting that the config does not give is undefined. */
export function toEvictionSettings(config: z.infer<typeof requestMasking> = {}): Partial<EvictionSettings> {
  const isOff = config.enable === false || config.compact_on_summary_end === false;
  return {
    keepLastNBlocks: isOff ? -1 : (config.keep_last_n_blocks ?? (config.enable ? 0 : undefined)),
    maskDelimiters: config.mask_delimiters,
    keepLastBlockForAnswer: config.keep_last_block_for_answer,
    maxBlockTokens: config.max_block_tokens,
    restartMode: config.restart_mode,
  };
}
