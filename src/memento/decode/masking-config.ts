import { z } from "zod";
import { nonEmptyText, wholeNumber } from "../../support/options/values.js";
import type { EvictionSettings } from "./eviction/eviction.js";
import { evictionOptions } from "./eviction/eviction-options.js";

/** The eviction settings, as the original server names them. A request may have them too. */
export const evictionFields = {
  keep_last_n_blocks: evictionOptions.keepLastNBlocks,
  mask_delimiters: evictionOptions.maskDelimiters,
  keep_last_block_for_answer: evictionOptions.keepLastBlockForAnswer,
  max_block_tokens: evictionOptions.maxBlockTokens,
  restart_mode: evictionOptions.restartMode,
};

export const requestMasking = z.strictObject({
  ...evictionFields,
  enable: z.boolean().optional(),
  compact_on_summary_end: z.boolean().optional(),
  debug: z.boolean().optional(),
});

/** Its text, or its id. */
const token = z.union([nonEmptyText, wholeNumber(0)]).optional();

/** The original server's `--block-masking-config`. */
export const maskingConfig = requestMasking.extend({
  block_start_token: token,
  block_end_token: token,
  summary_start_token: token,
  summary_end_token: token,
  require_assistant_section: z.boolean().optional(),
  // Turns are found from the chat template, so these two are not needed.
  im_start_token: token,
  assistant_token: token,
});

export type MaskingConfig = z.infer<typeof maskingConfig>;

export function evictionOf(config: z.infer<typeof requestMasking> = {}): Partial<EvictionSettings> {
  const isOff = config.enable === false || config.compact_on_summary_end === false;
  return {
    keepLastNBlocks: isOff ? -1 : (config.keep_last_n_blocks ?? (config.enable ? 0 : undefined)),
    maskDelimiters: config.mask_delimiters,
    keepLastBlockForAnswer: config.keep_last_block_for_answer,
    maxBlockTokens: config.max_block_tokens,
    restartMode: config.restart_mode,
  };
}
