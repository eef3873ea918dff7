import type { TextPair } from "./classify.js";

// vLLM's /classify takes single texts, and its /score, which takes pairs, only models with one label. So a pair is joined
// here, into the same tokens that the model's tokenizer would make of it.

/** `framed` adds the model's special tokens around the text. */
export type Tokenize = (
  text: string,
  framed: boolean,
) => Promise<{ tokens: number[]; token_strs: string[]; max_model_len: number }>;

export interface PairFormat {
  maxTokens: number;
  toText(pair: TextPair): string;
  /** Whether the pair could have more tokens than the model reads. */
  mayOverflow(pair: TextPair): boolean;
  /** The pair's tokens, with the longer text cut until they fit. */
  toTokens(pair: TextPair): Promise<number[]>;
}

/** How many closing tokens stand between the two texts, by the tokens that frame a single text. */
const SEPARATORS = new Map([
  ["<s> </s>", 2],
  ["[CLS] [SEP]", 1],
]);
/** It has a rare word, which shows how the tokenizer marks the pieces of a word. */
const SAMPLE = "Zyqvoth waves.";
const FAMILIES = "Serve a DeBERTa, RoBERTa, XLM-RoBERTa or ModernBERT model, or use Text Embeddings Inference.";

/** Learns from the server's tokenizer how to write a pair. A string says why no pair can be sent to this model. */
export async function findPairFormat(tokenize: Tokenize): Promise<PairFormat | string> {
  const { tokens, token_strs: pieces, max_model_len: maxTokens } = await tokenize(SAMPLE, true);
  const repeats = SEPARATORS.get(`${pieces[0]} ${pieces.at(-1)}`);
  if (!repeats) return `has a tokenizer with no known way to join two texts. ${FAMILIES}`;
  if (pieces.some((piece) => piece.startsWith("##")))
    return `is a BERT model, which needs token types that vLLM's /classify cannot carry. ${FAMILIES}`;
  const [open, ...sample] = tokens;
  const close = sample.pop() as number;
  const join = (first: number[], second: number[]): number[] => [
    open,
    ...first,
    ...Array(repeats).fill(close),
    ...second,
    close,
  ];
  const room = maxTokens - join([], []).length;

  // Some SentencePiece tokenizers mark the start of a word after a special token only if a space is there.
  for (const space of ["", " "]) {
    const separator = (pieces.at(-1) as string).repeat(repeats) + space;
    if (String((await tokenize(SAMPLE + separator + SAMPLE, true)).tokens) !== String(join(sample, sample))) continue;
    return {
      maxTokens,
      toText: ({ premise, hypothesis }) => premise + separator + hypothesis,
      // No token is shorter than a byte, but normalising can lengthen a text, and each text may gain a word mark.
      mayOverflow: ({ premise, hypothesis }) => {
        const text = premise + hypothesis;
        return Math.max(Buffer.byteLength(text), Buffer.byteLength(text.normalize("NFKC"))) + 2 > room;
      },
      async toTokens({ premise, hypothesis }) {
        const [{ tokens: first }, { tokens: second }] = await Promise.all([
          tokenize(premise, false),
          tokenize(hypothesis, false),
        ]);
        const kept = Math.min(first.length, Math.max(room - second.length, Math.ceil(room / 2)));
        return join(first.slice(0, kept), second.slice(0, room - kept));
      },
    };
  }
  return `has a tokenizer that does not read its separator in a text. ${FAMILIES}`;
}
