import { z } from "zod";
import { sum } from "../../support/numbers.js";
import { areaOf, risingCurve } from "../kv/replay.js";
import type { Completion } from "./completion.js";

const count = z.number().int();

export const cacheUse = z.object({
  peak_tokens: count.describe("The most tokens in the cache at once."),
  area_tokens: count.describe("The sum, over generated tokens, of the tokens in the cache."),
  full_peak_tokens: count.describe("The peak, had nothing been evicted."),
  full_area_tokens: count.describe("The area, had nothing been evicted."),
  evicted_blocks: count,
  evicted_tokens: count,
});

export const usage = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  kv_cache: cacheUse.describe("Over all choices: the highest peak, and the sum of the rest."),
});

export type Usage = z.infer<typeof usage>;

export function toCacheUse(completions: readonly Completion[]): z.infer<typeof cacheUse> {
  const total = (read: (completion: Completion) => number): number => sum(completions.map(read));
  return {
    peak_tokens: Math.max(...completions.map(({ peak }) => peak)),
    area_tokens: total(({ area }) => area),
    full_peak_tokens: Math.max(...completions.map(({ promptTokens, tokens }) => promptTokens + tokens)),
    full_area_tokens: total(({ promptTokens, tokens }) => areaOf(risingCurve(promptTokens, tokens))),
    evicted_blocks: total(({ evictedBlocks }) => evictedBlocks),
    evicted_tokens: total(({ evictedTokens }) => evictedTokens),
  };
}

/** Makes an OpenAI response's `usage` field. A prompt counts once, however many completions it has. */
export function toUsage(promptTokens: number, completions: readonly Completion[]): Usage {
  const generated = sum(completions.map(({ tokens }) => tokens));
  return {
    prompt_tokens: promptTokens,
    completion_tokens: generated,
    total_tokens: promptTokens + generated,
    kv_cache: toCacheUse(completions),
  };
}

export function toFinishReason({ reason }: Completion): "stop" | "length" {
  return reason === "stop" ? "stop" : "length";
}
