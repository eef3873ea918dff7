import type { Vocabulary } from "../text/vocabulary.js";

/**
 * Finds where each token starts in a choice's text. Offsets count code points, as vLLM's do. The tokens of a character
 * that has several all start at that character.
 */
export class TextOffsets {
  private offset = 0;
  private readonly decoder = new TextDecoder("utf-8", { ignoreBOM: true });

  constructor(private readonly vocabulary: Pick<Vocabulary, "piece" | "bosToken">) {}

  /** The tokens of an echoed prompt. Its text lacks the BOS and the leading space that a tokenizer may add. */
  ofPrompt(tokens: readonly number[], text: string): number[] {
    const characters = [...text];
    const offsets = tokens.map((token, index) => {
      const at = this.offset;
      const piece = this.decode(token);
      const isInText = piece.every((character, after) => characters[at + after] === character);
      const isAddedBos = index === 0 && token === this.vocabulary.bosToken;
      const added = isInText ? 0 : isAddedBos ? piece.length : Number(piece[0] === " " && characters[at] !== " ");
      this.offset = Math.min(characters.length, at + piece.length - added);
      return at;
    });
    this.offset = characters.length;
    this.decoder.decode();
    return offsets;
  }

  /** The next generated token. */
  next(token: number): number {
    const at = this.offset;
    this.offset += this.decode(token).length;
    return at;
  }

  private decode(token: number): string[] {
    return [...this.decoder.decode(this.vocabulary.piece(token), { stream: true })];
  }
}
