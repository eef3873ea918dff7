import { clearMergeCache, countTokens as countWithOptions } from "gpt-tokenizer/encoding/cl100k_base";

/** Traces may quote special tokens such as `<|endoftext|>`. This counts them as text instead of throwing. */
const AS_TEXT = { disallowedSpecial: new Set<string>() };

/** The library's cache keys are slices that keep whole traces in memory, so it is cleared after this much text. */
const CHARS_PER_CACHE = 4_000_000;
let cachedChars = 0;

/** Counts a text's tokens in cl100k_base, the encoding that the published figures use. */
export function countTokens(text: string): number {
  cachedChars += text.length;
  if (cachedChars > CHARS_PER_CACHE) {
    clearMergeCache();
    cachedChars = 0;
  }
  return countWithOptions(text, AS_TEXT);
}

/** Estimates a long text's tokens from three samples, so that estimating an input is as fast as reading it. */
export function estimateTokens(text: string): number {
  const sample = 1000;
  if (text.length <= 4 * sample) return countTokens(text);
  const parts = [0.15, 0.5, 0.85].map((at) => text.slice(text.length * at - sample / 2, text.length * at + sample / 2));
  return Math.round((countTokens(parts.join("")) * text.length) / (3 * sample));
}
