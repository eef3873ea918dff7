// Apart from the decoder, so that the library's types do not need the optional node-llama-cpp.

/** A loaded model's settings, as reports spell them. */
export interface DecoderFacts {
  architecture: string;
  /** `cpu`, `cuda`, `metal` or `vulkan`. */
  device: string;
  max_model_len: number;
  cache_tokens: number;
  cache_bytes: number;
  eviction: Record<string, unknown>;
}
