import { CheckpointGraph } from "../onnx/graph.js";
import type { Safetensors } from "../onnx/safetensors.js";

export interface BertConfig {
  hidden_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  layer_norm_eps: number;
}

/**
 * Builds an ONNX model of a BERT, for repositories that publish only safetensors weights. Its inputs are those of
 * `vectorFeed`, and its output is the hidden states.
 */
export function bertOnnx(file: Safetensors, config: BertConfig): Uint8Array {
  const graph = new CheckpointGraph(file, config.layer_norm_eps);
  const add = (a: string, b: string): string => graph.node("Add", [a, b]);
  const residual = (input: string, update: string, name: string): string =>
    graph.norm(add(input, graph.linear(update, `${name}.dense`)), name);
  const firstRows = (table: string, count: string): string =>
    graph.node("Slice", [graph.weight(`embeddings.${table}_embeddings.weight`), graph.integers(0), count]);

  const [vectors, mask] = [graph.input("vectors"), graph.input("mask", "Int32Array")];
  const length = graph.node("Shape", [vectors], { start: 1, end: 2 });
  const offsets = add(firstRows("token_type", graph.integers(1)), firstRows("position", length));
  let hidden = graph.norm(add(vectors, offsets), "embeddings");
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = `encoder.layer.${index}`;
    const parts = ["query", "key", "value"].map((part) => graph.linear(hidden, `${layer}.attention.self.${part}`));
    const attention = graph.node("com.microsoft.MultiHeadAttention", [...parts, "", mask], {
      num_heads: config.num_attention_heads,
    });
    hidden = residual(hidden, attention, `${layer}.attention.output`);
    hidden = residual(
      hidden,
      graph.node("Gelu", [graph.linear(hidden, `${layer}.intermediate.dense`)]),
      `${layer}.output`,
    );
  }
  return graph.encode(hidden);
}
