import { z } from "zod";

const size = z.int().positive();
const parts = z.union([
  z.array(z.string()),
  z.string().transform((text) =>
    text
      .toLowerCase()
      .split("|")
      .map((part) => part.trim()),
  ),
]);

/** The DeBERTa-v2 and v3 settings that we can run, with Transformers' defaults. */
export const debertaConfig = z.object({
  model_type: z.literal("deberta-v2"),
  hidden_size: size,
  num_hidden_layers: size,
  num_attention_heads: size,
  hidden_act: z.literal("gelu").default("gelu"),
  pooler_hidden_act: z.literal("gelu").default("gelu"),
  layer_norm_eps: z.number().default(1e-7),
  type_vocab_size: z.literal(0).default(0),
  position_biased_input: z.literal(false),
  relative_attention: z.literal(true),
  pos_att_type: parts.refine((types) => types.includes("c2p") && types.includes("p2c")),
  share_att_key: z.boolean().default(false),
  norm_rel_ebd: parts.default([]),
  max_position_embeddings: size.default(512),
  max_relative_positions: z.int().default(-1),
  position_buckets: z.int().default(-1),
  conv_kernel_size: z.int().default(0),
  conv_groups: size.default(1),
  conv_act: z.enum(["gelu", "tanh"]).default("tanh"),
});

export type DebertaConfig = z.infer<typeof debertaConfig>;
