import { clearMergeCache, countTokens as countWithOptions } from "gpt-tokenizer/encoding/cl100k_base";

/** Traces quote `<|endoftext|>` and its like. They are text here, and must not throw. */
const AS_TEXT = { disallowedSpecial: new Set<string>() };

/** The library's cache keys are slices that keep their whole trace alive, so it is emptied this often. */
const CHARS_PER_CACHE = 4_000_000;
let cachedChars = 0;

/** The size of a text in cl100k_base, the unit of the published figures. */
export function countTokens(text: string): number {
  cachedChars += text.length;
  if (cachedChars > CHARS_PER_CACHE) {
    clearMergeCache();
    cachedChars = 0;
  }
  return countWithOptions(text, AS_TEXT);
}

/** Counts a long text from three samples, so that a large input is estimated at the speed of reading it. */
export function roughTokens(text: string): number {
  const sample = 1000;
  if (text.length <= 4 * sample) return countTokens(text);
  const parts = [0.15, 0.5, 0.85].map((at) => text.slice(text.length * at - sample / 2, text.length * at + sample / 2));
  return Math.round((countTokens(parts.join("")) * text.length) / (3 * sample));
}
