import type { Vocabulary } from "../text/vocabulary.js";

/** What `describe` in child.py reads from a model's config and tokenizer, with Transformers. */
export interface ModelDescription {
  folder: string;
  device: string;
  architecture: string;
  dtype: string;
  positions: number;
  /** The keys and values that one token adds to the cache, over all layers. */
  values_per_token: number;
  /** The `memento` entry of config.json. */
  memento: unknown;
  chat_template: string | null;
  /** Each token's bytes, as Latin-1. */
  pieces: string[];
  /** The BOS token, if the tokenizer adds one. */
  bos_token: number | null;
  bos_text: string;
  eos_text: string;
  end_tokens: number[];
  control_tokens: Record<string, number>;
}

/** `tokenize` runs the model's own tokenizer, in Python, so that a prompt gets the ids that it had in training. */
export function toVocabulary(
  model: ModelDescription,
  tokenize: (text: string, parseControls: boolean, continues: boolean) => Promise<number[]>,
): Vocabulary {
  const pieces = model.pieces.map((piece) => Buffer.from(piece, "latin1"));
  return {
    size: pieces.length,
    bosToken: model.bos_token ?? undefined,
    addsBosToChats: false,
    bosText: model.bos_text,
    eosText: model.eos_text,
    endTokens: new Set(model.end_tokens),
    controlTokens: new Map(Object.entries(model.control_tokens)),
    longestPieceBytes: pieces.reduce((most, { length }) => Math.max(most, length), 1),
    piece: (token) => pieces[token],
    // The trip through UTF-8 replaces a lone surrogate, which Python's tokenizers refuse.
    tokenize: async (text, parseControls, continues = false) =>
      Int32Array.from(await tokenize(Buffer.from(text).toString(), parseControls, continues)),
  };
}
