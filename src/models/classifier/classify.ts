/** A question for a natural language inference (NLI) model: if the premise is true, is the hypothesis? */
export interface TextPair {
  premise: string;
  hypothesis: string;
}

/** The model's probabilities. What they leave of 1 is "neutral": the premise does not say. */
export interface Inference {
  entailment: number;
  contradiction: number;
}

/** Answers pairs in order. */
export type Classify = (pairs: TextPair[]) => Promise<Inference[]>;

/** It reads English, Chinese and about 25 other languages, and its weights are under the MIT licence. */
export const DEFAULT_CLASSIFIER = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7";

/** The default for English text, in which it finds far fewer false contradictions. It has the same licence. */
export const DEFAULT_ENGLISH_CLASSIFIER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli";

/** The name of the two default models together. */
export const DEFAULT_CLASSIFIERS = `${DEFAULT_ENGLISH_CLASSIFIER} + ${DEFAULT_CLASSIFIER}`;
