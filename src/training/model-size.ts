import { z } from "zod";
import type { TrainingFacts } from "./report.js";

type Model = TrainingFacts["model"];

/** The families whose layers are four projections for attention and three for a gated MLP. */
const FAMILIES = /^(?:llama|mistral|olmo[23]|phi3|qwen[23]|qwen(?:2|2_5|3)_vl)$/;

const size = z.number().int().positive();
const textConfig = z.object({
  num_hidden_layers: size,
  hidden_size: size,
  intermediate_size: size,
  num_attention_heads: size,
  num_key_value_heads: size.nullish(),
  head_dim: size.nullish(),
  vocab_size: size,
  tie_word_embeddings: z.boolean().nullish(),
});
const visionConfig = z.object({
  depth: size,
  hidden_size: size,
  embed_dim: size.optional(),
  intermediate_size: size.optional(),
  deepstack_visual_indexes: z.array(z.number()).default([]),
});
const modelConfig = z.looseObject({
  model_type: z.string().regex(FAMILIES),
  text_config: z.looseObject({}).nullish(),
  vision_config: visionConfig.nullish(),
});

/**
 * Counts a model's parameters from its config.json, without Python. Norms and biases are left out. It returns undefined
 * for a family that it does not know.
 */
export function sizeFromConfig(json: unknown): Model | undefined {
  const config = modelConfig.safeParse(json).data;
  const text = textConfig.safeParse({ ...config, ...config?.text_config }).data;
  if (!config || !text) return undefined;
  const { num_hidden_layers: layers, hidden_size: width, intermediate_size: inner, num_attention_heads: heads } = text;
  const headSize = text.head_dim ?? Math.floor(width / heads);
  const [query, kv] = [heads * headSize, (text.num_key_value_heads ?? heads) * headSize];
  const layer = width * (2 * query + 2 * kv + 3 * inner);
  const isTied = config.tie_word_embeddings ?? text.tie_word_embeddings;
  const trained = layers * layer + (isTied ? 1 : 2) * text.vocab_size * width;
  const vision = config.vision_config ? visionSize(config.vision_config, width) : { parameters: 0, width: 0 };
  return {
    architecture: config.model_type,
    parameters: trained + vision.parameters,
    trained_parameters: trained,
    layer_parameters: layer,
    vision_parameters: vision.parameters,
    layers,
    width,
    inner_width: inner,
    attention_heads: heads,
    query_width: query,
    kv_width: kv,
    vision_width: vision.width,
    vocabulary: text.vocab_size,
  };
}

function visionSize(config: z.output<typeof visionConfig>, textWidth: number): { parameters: number; width: number } {
  const width = config.embed_dim ?? config.hidden_size;
  const layer = width * (4 * width + 2 * (config.intermediate_size ?? 4 * width));
  // A merger maps four patches to one token of the language model.
  const merger = 4 * width * (4 * width + textWidth);
  return { parameters: config.depth * layer + (1 + config.deepstack_visual_indexes.length) * merger, width };
}

/** The same model, frozen, with LoRA adapters of this rank on the seven projections of each layer. */
export function withAdapters(model: Model, rank: number): Model {
  const perLayer = rank * (7 * model.width + 2 * model.query_width + 2 * model.kv_width + 3 * model.inner_width);
  return {
    ...model,
    parameters: model.parameters + model.layers * perLayer,
    trained_parameters: model.layers * perLayer,
    layer_parameters: model.layer_parameters + perLayer,
  };
}
