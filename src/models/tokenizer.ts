import { countTokens as countWithOptions } from "gpt-tokenizer/encoding/cl100k_base";

/** Traces quote `<|endoftext|>` and its like. They are text here, and must not throw. */
const AS_TEXT = { disallowedSpecial: new Set<string>() };

/** The size of a text in cl100k_base, the unit of the published figures. */
export function countTokens(text: string): number {
  return countWithOptions(text, AS_TEXT);
}
