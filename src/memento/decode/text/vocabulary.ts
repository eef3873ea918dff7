/** A model's vocabulary and tokenizer. */
export interface Vocabulary {
  size: number;
  /** The BOS token, if the model expects one before a prompt. */
  bosToken: number | undefined;
  /** Whether a chat gets it even if the template leaves it out, as in llama.cpp but not in Transformers. */
  addsBosToChats: boolean;
  bosText: string;
  eosText: string;
  /** Tokens that end a turn. */
  endTokens: ReadonlySet<number>;
  /** The ids of control tokens, such as `<|im_start|>`, by their text. Plain text never tokenizes to them. */
  controlTokens: ReadonlyMap<string, number>;
  longestPieceBytes: number;
  /** A token's bytes, which need not be whole characters. */
  piece(token: number): Buffer;
  /**
   * With `parseControls`, the text of a control token becomes that token. With `continues`, the text follows another, so
   * it should not get the space that SentencePiece puts first.
   */
  tokenize(text: string, parseControls: boolean, continues?: boolean): Promise<Int32Array>;
}
