export interface Sampling {
  /** 0 always takes the likeliest token. */
  temperature: number;
  topP: number;
  /** 0 or -1 for no limit. */
  topK: number;
  minP: number;
  presencePenalty: number;
  frequencyPenalty: number;
  /** Applies to tokens already in the prompt or the response; 1 for no penalty. */
  repetitionPenalty: number;
  logitBias: ReadonlyMap<number, number>;
}

/** The Memento paper's settings. */
export const DEFAULT_SAMPLING: Sampling = {
  temperature: 0.6,
  topP: 0.95,
  topK: 20,
  minP: 0,
  presencePenalty: 0,
  frequencyPenalty: 0,
  repetitionPenalty: 1,
  logitBias: new Map(),
};
