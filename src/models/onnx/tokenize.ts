import { readFileSync } from "node:fs";
import { Tokenizer } from "@huggingface/tokenizers";
import { LRUCache } from "lru-cache";

export interface TokenizerFiles {
  /** The path of tokenizer.json. */
  tokenizer: string;
  tokenizerConfig: unknown;
  maxTokens: number;
}

/** A model's input. `types` is 0 for the first text's tokens, and may be 1 for the second's. */
export interface Tokens {
  ids: number[];
  types: number[];
}

interface TokenizerJson {
  added_tokens: { id: number; content: string; special: boolean }[];
  model: { type: string; vocab: [string, number][] };
}

const CACHED_CHARS = 2_000_000;
/** A too long pair loses the end of its first text, but that text keeps at least this share of the room. */
const MIN_FIRST_SHARE = 0.25;

/** Loads an encoder's tokenizer, for one text or a pair. A special token's spelling in a text, such as `[SEP]`, is text. */
export function loadTokenizer(files: TokenizerFiles): (first: string, second?: string) => Tokens {
  const json: TokenizerJson = JSON.parse(readFileSync(files.tokenizer, "utf8"));
  const specials = new Map(json.added_tokens.filter(({ special }) => special).map(({ content, id }) => [content, id]));
  json.added_tokens = json.added_tokens.filter(({ special }) => !special);
  // A Unigram vocabulary has them as pieces too. No text matches a piece with a space, since spaces become "▁".
  if (json.model.type === "Unigram")
    for (const piece of json.model.vocab) if (specials.has(piece[0])) piece[0] = ` ${piece[0]}`;
  const tokenizer = new Tokenizer(json, files.tokenizerConfig as object);
  const { maxTokens } = files;

  // A sentence is in many pairs.
  const cache = new LRUCache<string, number[]>({
    maxSize: CACHED_CHARS,
    sizeCalculation: (_, text) => text.length + 32,
    memoMethod: (text) => tokenizer.encode(text, { add_special_tokens: false }).ids.slice(0, maxTokens),
  });
  // No token has 32 characters, so this cut loses nothing and saves the tokenizer's time.
  const idsOf = (text: string): number[] => cache.memo(text.slice(0, maxTokens * 32));

  /** The special tokens' ids, with "A" and "B" where the texts go. */
  const [single, pair] = [null, ["B"]].map((second) => {
    const { tokens = ["A", ...(second ?? [])], token_type_ids: types } =
      tokenizer.post_processor?.(["A"], second, true) ?? {};
    return tokens.map((token: string, at: number) => ({
      token,
      id: specials.get(token) ?? tokenizer.token_to_id(token) ?? 0,
      // RoBERTa has one token type, though the library numbers its second text 1.
      type: tokenizer.post_processor?.config.type === "RobertaProcessing" ? 0 : (types?.[at] ?? 0),
    }));
  });

  return (first, second) => {
    const template = second === undefined ? single : pair;
    const room = maxTokens - template.length + (second === undefined ? 1 : 2);
    const [a, b] = [idsOf(first), second === undefined ? [] : idsOf(second)];
    const kept = a.slice(0, Math.max(room - b.length, Math.floor(room * MIN_FIRST_SHARE)));
    const texts: Record<string, number[]> = { A: kept, B: b.slice(0, room - kept.length) };
    const tokens: Tokens = { ids: [], types: [] };
    for (const { token, id, type } of template)
      for (const each of texts[token] ?? [id]) {
        tokens.ids.push(each);
        tokens.types.push(type);
      }
    return tokens;
  };
}
