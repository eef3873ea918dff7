import { z } from "zod";
import { Decoder } from "../../dist/memento/decode/decoder.js";
import { decodeOptions } from "../../dist/memento/decode/options.js";

export function openDecoder(options, { slots = 1, swapBytes = 0 } = {}) {
  return Decoder.open(z.object(decodeOptions).parse(options), { slots, swapBytes });
}

/**
 * Runs the engine one token at a time, with `response` in place of what it would sample. It keeps the logits after each
 * position in `probes`.
 */
export async function forceFeed(decoder, { prompt, response, eviction, probes = [], onLogits, signal }) {
  const logits = [];
  const wanted = new Set(probes);
  let fed = 0;
  const sequence = decoder.engine.scheduler.prepare({
    prompt,
    signal,
    eviction: { ...decoder.eviction, ...eviction },
    maxTokens: Number.POSITIVE_INFINITY,
    next(scores) {
      onLogits?.(scores);
      if (wanted.has(prompt.tokens.length + fed - 1)) logits.push(scores.slice());
      return response[fed++];
    },
  });
  return { ...(await decoder.engine.scheduler.run(sequence)), logits };
}

export function largestGap(a, b) {
  let gap = 0;
  for (let at = 0; at < a.length; at++) gap = Math.max(gap, Math.abs(a[at] - b[at]));
  return gap;
}

/** The largest difference between two lists of logit rows. */
export const largestGapOverRows = (as, bs) => Math.max(...as.map((a, index) => largestGap(a, bs[index])));

export const SETTINGS = {
  default: {},
  "mask delimiters": { maskDelimiters: true },
  "keep last 1": { keepLastNBlocks: 1 },
  "keep last for answer": { keepLastBlockForAnswer: true },
  "keep last 1 and for answer, masked": { keepLastNBlocks: 1, keepLastBlockForAnswer: true, maskDelimiters: true },
  restart: { restartMode: true },
  "restart, keep last 1": { restartMode: true, keepLastNBlocks: 1 },
  "restart, keep last for answer": { restartMode: true, keepLastBlockForAnswer: true },
  "keep all": { keepLastNBlocks: -1 },
};
