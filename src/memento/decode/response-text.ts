import { THINK_END, THINK_START } from "../format.js";
import type { CompletionRequest } from "./completion.js";
import type { Delimiters } from "./eviction/eviction.js";
import { Detokenizer } from "./text/detokenizer.js";
import type { Vocabulary } from "./text/vocabulary.js";

const NO_BYTES = new Uint8Array();

/** Turns a response's tokens into its text, and applies the request's stop conditions. Every engine uses it. */
export class ResponseText {
  /** How many tokens have been pushed. */
  tokens = 0;
  private readonly detokenizer: Detokenizer;

  constructor(
    private readonly request: CompletionRequest,
    private readonly vocabulary: Vocabulary,
    private readonly delimiters: Delimiters,
  ) {
    this.detokenizer = new Detokenizer([request.stop ?? []].flat().filter(Boolean));
  }

  /** Whether a stop string has been written. */
  get hasStopped(): boolean {
    return this.detokenizer.hasStopped;
  }

  /** Whether this token ends the response. Such a token is not part of it. */
  isEnd(token: number): boolean {
    const { stopTokens, ignoreEos } = this.request;
    return stopTokens?.includes(token) || (this.vocabulary.endTokens.has(token) && !ignoreEos);
  }

  /** Adds a token, and returns the text that is now certain. */
  push(token: number): string {
    this.tokens++;
    return this.detokenizer.push(this.visibleBytes(token));
  }

  /** The text that was still held back. */
  end(): string {
    return this.detokenizer.end();
  }

  private visibleBytes(token: number): Uint8Array {
    const piece = this.vocabulary.piece(token);
    if (!this.request.skipSpecialTokens) return piece;
    const text = piece.toString();
    const isControl = this.vocabulary.controlTokens.get(text) === token;
    const isSpecial = isControl || Object.values(this.delimiters).includes(token);
    return isSpecial && text !== THINK_START && text !== THINK_END ? NO_BYTES : piece;
  }
}
