import type { Generation } from "../../jobs/calls/sampler.js";
import { countTokens } from "../../models/tokenizer.js";
import type { EvictionSettings } from "../decode/eviction/eviction.js";
import { BLOCK_START, parseResponse } from "../format.js";
import { areaOf, peakOf, replay, risingCurve } from "../kv/replay.js";
import { REPLAY_DELIMITERS, toReplayTokens } from "../kv/token-counter.js";
import { isLooping } from "./looping.js";

/** A response's metrics. `peak` is the largest KV cache size, `area` its sum over steps, and `full_` means no eviction. */
export type Measures = ReturnType<typeof measureResponse>;

/** Measures a response. If the server did not report its KV cache, evicting the summarised reasoning blocks is simulated. */
export function measureResponse(generation: Generation, prompt: string, eviction: EvictionSettings) {
  const { response, isCutOff, tokens: serverCounts, cache } = generation;
  const isReplayed = !cache && response.includes(BLOCK_START);
  const replayTokens = isReplayed || !serverCounts ? toReplayTokens(response, { count: countTokens }) : [];
  const { prompt: promptTokens, completion: tokens } = serverCounts ?? {
    prompt: countTokens(prompt),
    completion: replayTokens.length,
  };
  const full = risingCurve(promptTokens, tokens);
  // The cache size is a sawtooth, with a tooth between each two evictions. It is simulated with our tokenizer, and then
  // scaled to the server's token count.
  const scale = tokens / replayTokens.length;
  const teeth = isReplayed
    ? replay(0, replayTokens, REPLAY_DELIMITERS, eviction).teeth.map(({ from, steps }) => ({
        from: promptTokens + from * scale,
        steps: steps * scale,
      }))
    : full.teeth;
  return {
    well_formed: isWellFormed(generation),
    cut_off: isCutOff,
    looping: isLooping(response),
    tokens,
    peak_tokens: cache?.peak ?? Math.round(peakOf({ ...full, teeth })),
    area_tokens: cache?.area ?? Math.round(areaOf({ ...full, teeth })),
    full_peak_tokens: peakOf(full),
    full_area_tokens: areaOf(full),
  };
}

export function isWellFormed({ response, isCutOff }: Generation): boolean {
  const { blocks, answer, faults } = parseResponse(response);
  return !isCutOff && blocks.length > 0 && faults.length === 0 && answer !== "";
}
