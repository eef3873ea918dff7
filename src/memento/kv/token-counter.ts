import { countTokens } from "../../models/tokenizer.js";
import { sum } from "../../support/numbers.js";
import type { Delimiters } from "../decode/eviction/eviction.js";
import { DELIMITERS } from "../format.js";

const DELIMITER = /(<\|(?:block|summary)_(?:start|end)\|>)/;

/** A replay simulates KV cache eviction, so it needs only these ids for the delimiters, and 0 for every other token. */
export const REPLAY_DELIMITERS: Delimiters = { blockStart: 1, blockEnd: 2, summaryStart: 3, summaryEnd: 4 };

export interface TokenCounter {
  count(text: string): number;
  /** The model's ids of the four delimiters, if it has them. */
  delimiterIds?: number[];
}

const loaded = new Map<string, Promise<TokenCounter>>();

/** Returns a counter for a `tokenizer.json`, which is loaded once on each thread, or else for cl100k_base. */
export function loadTokenCounter(path: string | undefined): TokenCounter | Promise<TokenCounter> {
  if (path === undefined) return { count: countTokens };
  const counter = loaded.get(path) ?? load(path);
  loaded.set(path, counter);
  return counter;
}

export function clearTokenizerCache(): void {
  loaded.clear();
}

async function load(path: string): Promise<TokenCounter> {
  const [{ Tokenizer }, { readJsonFile }] = await Promise.all([
    import("@huggingface/tokenizers"),
    import("../../models/repository.js"),
  ]);
  const tokenizer = new Tokenizer((await readJsonFile(path, path)) as object, {});
  const encode = (text: string): number[] => tokenizer.encode(text, { add_special_tokens: false }).ids;
  const ids = DELIMITERS.map(encode);
  return {
    count: (text) => encode(text).length,
    delimiterIds: ids.every(({ length }) => length === 1) ? ids.flat() : undefined,
  };
}

/** Converts a text or a model's token ids to `REPLAY_DELIMITERS` ids. A delimiter is always one token. */
export function toReplayTokens(response: string | number[], { count, delimiterIds = [] }: TokenCounter): Uint8Array {
  if (typeof response !== "string") return Uint8Array.from(response, (id) => delimiterIds.indexOf(id) + 1);
  const parts = response.split(DELIMITER);
  const sizes = parts.map((part, index) => (index % 2 === 1 ? 1 : count(part)));
  const tokens = new Uint8Array(sum(sizes));
  let position = 0;
  for (const [index, part] of parts.entries()) {
    if (index % 2 === 1) tokens[position] = DELIMITERS.indexOf(part) + 1;
    position += sizes[index];
  }
  return tokens;
}
