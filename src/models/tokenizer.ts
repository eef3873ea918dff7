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
