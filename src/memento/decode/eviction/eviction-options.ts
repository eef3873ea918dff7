import { z } from "zod";
import { wholeNumber } from "../../../support/options/values.js";
import type { EvictionSettings } from "./eviction.js";

export const DEFAULT_EVICTION: EvictionSettings = {
  keepLastNBlocks: 0,
  maskDelimiters: false,
  keepLastBlockForAnswer: false,
  maxBlockTokens: 0,
  restartMode: false,
};

const trueOrFalse = z.boolean({ error: "must be true or false" });

export const evictionOptions = {
  keepLastNBlocks: wholeNumber(-1).optional(),
  maskDelimiters: trueOrFalse.optional(),
  keepLastBlockForAnswer: trueOrFalse.optional(),
  maxBlockTokens: wholeNumber(0).optional(),
  restartMode: trueOrFalse.optional(),
};

/** `base`, with each setting that `given` has. Anything else in `given` is left out. */
export function withEviction(base: EvictionSettings, given: Partial<EvictionSettings>): EvictionSettings {
  return {
    keepLastNBlocks: given.keepLastNBlocks ?? base.keepLastNBlocks,
    maskDelimiters: given.maskDelimiters ?? base.maskDelimiters,
    keepLastBlockForAnswer: given.keepLastBlockForAnswer ?? base.keepLastBlockForAnswer,
    maxBlockTokens: given.maxBlockTokens ?? base.maxBlockTokens,
    restartMode: given.restartMode ?? base.restartMode,
  };
}
