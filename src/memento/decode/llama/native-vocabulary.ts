import type { Vocabulary } from "../text/vocabulary.js";
import type { LlamaFunctions, Pointer } from "./functions.js";

const LONGEST_RUN = 4096;
const RUNS = new RegExp(
  `\\p{L}[\\p{L}\\p{M}]{0,${LONGEST_RUN}}|\\p{N}{1,${LONGEST_RUN}}|[^\\p{L}\\p{N}]{1,${LONGEST_RUN}}`,
  "gu",
);

/** Some llama.cpp tokenizers recurse on each character of a run of letters or signs, so a long run is fatal. */
function splitAtLongRuns(text: string): string[] {
  const cuts = [0];
  for (const { 0: run, index } of text.matchAll(RUNS)) if (run.length >= LONGEST_RUN) cuts.push(index + run.length);
  return cuts.map((start, at) => text.slice(start, cuts[at + 1]));
}

/** Reads a loaded model's vocabulary. Await `close`, which waits for the tokenizer, before freeing the model. */
export function openVocabulary(
  call: LlamaFunctions,
  model: Pointer,
  addsBosToChats: boolean,
): Vocabulary & { close(): Promise<void> } {
  const native = call.vocabularyOf(model);
  const size = call.vocabularySize(native);
  const endTokens = new Set<number>();
  const controlTokens = new Map<string, number>();
  const pieces: Buffer[] = [];
  for (let token = 0; token < size; token++) {
    // Called with an empty buffer, llama.cpp returns the needed size, negated.
    const piece = Buffer.allocUnsafe(-call.piece(native, token, Buffer.alloc(0), 0, 0, true) || 0);
    call.piece(native, token, piece, piece.length, 0, true);
    pieces.push(piece);
    if (call.isEnd(native, token)) endTokens.add(token);
    if (call.isControl(native, token) && piece.length > 0) controlTokens.set(piece.toString(), token);
  }

  const tokenizePart = async (text: string, parseControls: boolean): Promise<Int32Array> => {
    const bytes = Buffer.from(text);
    // At worst each byte is a token. SentencePiece spells a space in three bytes, and adds one space in front.
    const tokens = new Int32Array(3 * bytes.length + 3);
    const count = await call.tokenize(native, bytes, bytes.length, tokens, tokens.length, false, parseControls);
    if (count < 0) throw new Error(`The tokenizer wanted room for ${-count} tokens, for ${bytes.length} bytes.`);
    return tokens.slice(0, count);
  };
  const tokenize = async (text: string, parseControls: boolean): Promise<Int32Array> => {
    const parts: Int32Array[] = [];
    for (const part of splitAtLongRuns(text)) parts.push(await tokenizePart(part, parseControls));
    return parts.length === 1 ? parts[0] : Int32Array.from(parts.flatMap((part) => [...part]));
  };
  // Tokenize one text at a time, so that a burst of prompts cannot take all the worker threads that decoding needs.
  let queue: Promise<unknown> = Promise.resolve();
  let isClosed = false;
  return {
    size,
    bosToken: call.addsBos(native) ? call.bos(native) : undefined,
    addsBosToChats,
    bosText: pieces[call.bos(native)]?.toString() ?? "",
    eosText: pieces[call.eos(native)]?.toString() ?? "",
    endTokens,
    controlTokens,
    longestPieceBytes: pieces.reduce((most, { length }) => Math.max(most, length), 1),
    piece: (token) => pieces[token],
    tokenize(text, parseControls) {
      const tokens = queue.then(() =>
        isClosed ? Promise.reject(new Error("The model is closed.")) : tokenize(text, parseControls),
      );
      queue = tokens.catch(() => {});
      return tokens;
    },
    async close() {
      isClosed = true;
      await queue;
    },
  };
}
