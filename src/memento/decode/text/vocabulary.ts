/** A model's tokens. */
export interface Vocabulary {
  size: number;
  /** The token that the model wants before a prompt, if it wants one. */
  opener: number | undefined;
  bosText: string;
  eosText: string;
  /** Tokens that end a turn. */
  ends: ReadonlySet<number>;
  /** Tokens that mark structure and that plain text never yields, by their text. */
  controls: ReadonlyMap<string, number>;
  longestPieceBytes: number;
  /** A token's bytes, which need not be whole characters. */
  piece(token: number): Buffer;
  /** With `readsControls`, the text of a control token becomes that token. */
  tokenize(text: string, readsControls: boolean): Promise<Int32Array>;
}
