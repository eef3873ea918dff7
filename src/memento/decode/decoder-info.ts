// This type has its own file so that the library's declarations do not need the optional node-llama-cpp.

/** A loaded model's settings, as they appear in reports. */
export interface DecoderInfo {
  engine: "llama.cpp" | "vllm";
  architecture: string;
  /** Such as `cpu`, `cuda`, `metal` or `vulkan`. */
  device: string;
  max_model_len: number;
  cache_tokens: number;
  cache_bytes: number;
  eviction: Record<string, unknown>;
}
