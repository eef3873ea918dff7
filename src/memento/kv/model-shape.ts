import { z } from "zod";
import { areaOf, type Curve, peakOf } from "./replay.js";

/** The memory that a model's cache and weights take at 16-bit precision. */
export interface ModelShape {
  /** Full-attention layers cache every token, and sliding-window layers at most `window` tokens. */
  fullLayers: number;
  slidingLayers: number;
  window: number;
  /** Cache bytes for one token in one layer. */
  layerBytes: number;
  /** Estimated from the sizes of its matrices. */
  weightBytes: number;
}

const BYTES_PER_VALUE = 2;
/** For models whose config.json may omit `sliding_window_pattern`: every nth layer has full attention. */
const FULL_LAYER_EVERY = new Map(Object.entries({ gemma2: 2, gemma3_text: 6 }));
const size = z.number({ error: "is missing, or not a number" }).int().positive();
/** Some configs write -1 for none. */
const count = z
  .int()
  .transform((value) => Math.max(0, value))
  .nullish();

/** The fields of a Transformers `config.json` that decide those sizes. */
export const modelConfig = z.object({
  num_hidden_layers: size,
  hidden_size: size,
  num_attention_heads: size,
  num_key_value_heads: size.nullish(),
  head_dim: size.nullish(),
  intermediate_size: size.nullish(),
  vocab_size: size.nullish(),
  tie_word_embeddings: z.boolean().nullish(),
  sliding_window: count,
  use_sliding_window: z.boolean().nullish(),
  max_window_layers: count,
  sliding_window_pattern: size.nullish().catch(undefined),
  layer_types: z.array(z.string()).nullish(),
  full_attention_interval: size.nullish(),
  hybrid_override_pattern: z.string().nullish(),
  model_type: z.string().nullish(),
  kv_lora_rank: size.nullish(),
  qk_rope_head_dim: size.nullish(),
  num_experts: count,
  num_local_experts: count,
  n_routed_experts: count,
  moe_intermediate_size: size.nullish(),
});

export type ModelConfig = z.infer<typeof modelConfig>;

export function computeShape(config: ModelConfig): ModelShape {
  const { num_hidden_layers: layers, hidden_size: width, num_attention_heads: heads } = config;
  const headSize = config.head_dim ?? width / heads;
  const kvWidth = (config.num_key_value_heads ?? heads) * headSize;
  // Latent attention caches one compressed vector in place of keys and values.
  const valuesPerToken = config.kv_lora_rank ? config.kv_lora_rank + (config.qk_rope_head_dim ?? 0) : 2 * kvWidth;
  const experts = config.num_experts || config.num_local_experts || config.n_routed_experts || 1;
  const mlpWidth = (experts > 1 && config.moe_intermediate_size) || config.intermediate_size || 4 * width;
  const layerWeights = width * (2 * heads * headSize + 2 * kvWidth + 3 * experts * mlpWidth);
  const embeddings = (config.tie_word_embeddings ? 1 : 2) * (config.vocab_size ?? 0) * width;
  return {
    ...layerCounts(config),
    window: config.sliding_window ?? 0,
    layerBytes: valuesPerToken * BYTES_PER_VALUE,
    weightBytes: (layers * layerWeights + embeddings) * BYTES_PER_VALUE,
  };
}

function layerCounts(config: ModelConfig): Pick<ModelShape, "fullLayers" | "slidingLayers"> {
  const { num_hidden_layers: layers, layer_types: types } = config;
  const hasWindow = Boolean(config.sliding_window) && config.use_sliding_window !== false;
  if (types) {
    const attending = types.filter((type) => !/linear|mamba|conv|recurrent/.test(type));
    const slidingLayers = hasWindow ? attending.filter((type) => type.includes("sliding")).length : 0;
    return { fullLayers: attending.length - slidingLayers, slidingLayers };
  }
  const { full_attention_interval: interval, hybrid_override_pattern: pattern } = config;
  if (pattern) return { fullLayers: pattern.split("*").length - 1, slidingLayers: 0 };
  if (interval) return { fullLayers: Math.floor(layers / interval), slidingLayers: 0 };
  if (!hasWindow) return { fullLayers: layers, slidingLayers: 0 };
  const period = config.sliding_window_pattern ?? FULL_LAYER_EVERY.get(config.model_type ?? "");
  const fullLayers = period ? Math.floor(layers / period) : Math.min(layers, config.max_window_layers ?? 0);
  return { fullLayers, slidingLayers: layers - fullLayers };
}

/** Converts a response's cache size over time to bytes: its peak, and its `area`, the sum over all decoding steps. */
export function cacheBytes(curve: Curve, shape: ModelShape): { peak: number; area: number } {
  const { fullLayers, slidingLayers, window, layerBytes } = shape;
  const inBytes = (measure: typeof peakOf): number =>
    layerBytes * (fullLayers * measure(curve) + slidingLayers * measure(curve, window));
  return { peak: inBytes(peakOf), area: inBytes(areaOf) };
}
