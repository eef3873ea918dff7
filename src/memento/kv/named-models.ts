import type { ModelConfig } from "./model-shape.js";

type Sizes = [layers: number, width: number, heads: number, kvHeads: number, inner: number, vocabulary: number];

const dense = (...[layers, width, heads, kvHeads, inner, vocabulary]: Sizes): ModelConfig => ({
  num_hidden_layers: layers,
  hidden_size: width,
  num_attention_heads: heads,
  num_key_value_heads: kvHeads,
  head_dim: 128,
  intermediate_size: inner,
  vocab_size: vocabulary,
});

/** The shapes of the model families that the Memento paper trained. */
export const NAMED_MODELS: Record<string, ModelConfig> = {
  "Qwen3-8B": dense(36, 4096, 32, 8, 12_288, 151_936),
  "Qwen3-32B": dense(64, 5120, 64, 8, 25_600, 151_936),
  "Phi-4": dense(40, 5120, 40, 10, 17_920, 100_352),
  "Olmo-3-7B": { ...dense(32, 4096, 32, 32, 11_008, 100_278), sliding_window: 4096, sliding_window_pattern: 4 },
};
