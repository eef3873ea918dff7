// These types have their own file so that the library's declarations do not need the optional node-llama-cpp.

/** A loaded model's settings, as they appear in reports. */
export interface DecoderInfo {
  engine: "llama.cpp" | "vllm";
  architecture: string;
  /** Such as `cpu`, `cuda`, `metal` or `vulkan`. */
  device: string;
  /** The number type that vLLM computes in. Null on llama.cpp, where the GGUF file decides. */
  dtype: string | null;
  max_model_len: number;
  cache_tokens: number;
  cache_bytes: number;
  eviction: Record<string, unknown>;
}

/** What decides a model's replies, besides its weights and the request. */
export type EngineSetup = Pick<DecoderInfo, "engine" | "device" | "dtype" | "eviction">;

/** Such as `keep_last_n_blocks 0, mask_delimiters false`, or `off`. */
export function describeEviction(eviction: DecoderInfo["eviction"]): string {
  if (eviction.keep_last_n_blocks === -1) return "off";
  return Object.entries(eviction)
    .map(([name, value]) => `${name} ${name === "max_block_tokens" && value === 0 ? "off" : value}`)
    .join(", ");
}

export function engineLabel(engine: DecoderInfo["engine"]): string {
  return engine === "vllm" ? "vLLM" : engine;
}
