import { z } from "zod";
import { RecapkitError } from "../../../support/errors.js";
import type { EvictionSettings } from "./eviction.js";

const recordedSettings = z.object({
  format_version: z.literal(1),
  keep_last_n_blocks: z.int().min(-1).optional(),
  mask_delimiters: z.boolean().optional(),
  keep_last_block_for_answer: z.boolean().optional(),
  max_block_tokens: z.int().min(0).optional(),
});

/** Reads the eviction settings that `memento train` recorded with a model. */
export function readTrainedEviction(recorded: unknown, model: string): Partial<EvictionSettings> {
  const { data } = recordedSettings.safeParse(recorded);
  if (!data) throw new RecapkitError("bad_model", `${model} was trained by a later recapkit. Upgrade it.`);
  return {
    keepLastNBlocks: data.keep_last_n_blocks,
    maskDelimiters: data.mask_delimiters,
    keepLastBlockForAnswer: data.keep_last_block_for_answer,
    maxBlockTokens: data.max_block_tokens,
  };
}
