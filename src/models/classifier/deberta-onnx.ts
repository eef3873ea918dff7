import { CheckpointGraph, type Linears } from "../onnx/graph.js";
import type { Safetensors } from "../onnx/safetensors.js";
import type { DebertaConfig } from "./deberta-config.js";

/** ONNX's code for float32. */
const FLOAT = 1;

/**
 * Builds an ONNX model of a DeBERTa-v2 classifier, whose output is the logits. Its inputs are those of
 * `vectorFeed` and of `relativePositions`.
 */
export function debertaOnnx(file: Safetensors, config: DebertaConfig, layers: Linears): Uint8Array {
  const graph = new CheckpointGraph(file, config.layer_norm_eps);
  const node = graph.node.bind(graph);
  const heads = config.num_attention_heads;
  const [zero, one, two] = [0, 1, 2].map((value) => graph.integers(value));
  const linears = (input: string, ...names: string[]): string[] => layers(graph, input, names);
  const residual = (input: string, update: string, name: string): string =>
    graph.norm(node("Add", [input, ...linears(update, `${name}.dense`)]), name);
  const first = (input: string, axis: string): string => node("Slice", [input, zero, one, axis]);
  const dots = (a: string, b: string): string => node("com.microsoft.FusedMatMul", [a, b], { transB: 1 });
  const byHead = (input: string): string =>
    node("Transpose", [node("Reshape", [input, graph.integers(0, 0, heads, -1)])], { perm: [0, 2, 1, 3] });

  const vectors = graph.input("vectors");
  const mask = node("Cast", [graph.input("mask", "Int32Array")], { to: FLOAT });
  const padding = node("Unsqueeze", [
    node("Mul", [node("Sub", [mask, graph.scalar(1)]), graph.scalar(1e9)]),
    graph.integers(1, 2),
  ]);
  const rows = ["firstRow", "endRow"].map((name) => graph.input(name, "BigInt64Array"));
  const perHead = node("Concat", [node("Shape", [vectors], { end: 1 }), graph.integers(heads, 1, 1)], { axis: 0 });
  const indexes = ["queryIndex", "keyIndex"].map((name) => node("Expand", [graph.input(name, "Int32Array"), perHead]));
  const table = node("Unsqueeze", [graph.weight("encoder.rel_embeddings.weight"), zero]);
  const positions = config.norm_rel_ebd.includes("layer_norm") ? graph.norm(table, "encoder") : table;

  /** Scores each token against each distance, and picks the distance of each query from each key. */
  const positionScores = (tokens: string, projection: string, index: string): string => {
    // The runtime computes this projection once, as it loads, since it depends on no input.
    const projected = byHead(graph.linear(positions, projection));
    const scores = dots(tokens, node("Slice", [projected, ...rows, two]));
    const flat = [scores, index].map((value) => node("Reshape", [value, graph.integers(0, 0, -1)]));
    const picked = node("GatherElements", flat, { axis: 2 });
    return node("Reshape", [picked, node("Shape", [index])]);
  };

  const attend = (hidden: string, name: string, onlyFirst: boolean): string => {
    const [queryName, ...others] = ["query", "key", "value"].map((part) => `${name}.${part}_proj`);
    const projected = onlyFirst
      ? [...linears(first(hidden, one), queryName), ...linears(hidden, ...others)]
      : linears(hidden, queryName, ...others);
    const [query, key, value] = projected.map((part) => byHead(part));
    const [queryIndex, keyIndex] = onlyFirst ? indexes.map((index) => first(index, two)) : indexes;
    const own = config.share_att_key ? "" : "pos_";
    const scale = graph.scalar(1 / Math.sqrt((3 * config.hidden_size) / heads));
    const scores = [
      dots(query, key),
      positionScores(query, `${name}.${own}key_proj`, queryIndex),
      positionScores(key, `${name}.${own}query_proj`, keyIndex),
      padding,
    ].reduce((sum, term) => node("Add", [sum, term]));
    const context = node("MatMul", [node("Softmax", [node("Mul", [scores, scale])]), value]);
    return node("Reshape", [node("Transpose", [context], { perm: [0, 2, 1, 3] }), graph.integers(0, 0, -1)]);
  };

  /** The large v2 models add a convolution of the embeddings to the first layer's output. */
  const convolve = (embedded: string, hidden: string): string => {
    const swap = (input: string): string => node("Transpose", [input], { perm: [0, 2, 1] });
    const masked = swap(node("Mul", [embedded, node("Unsqueeze", [mask, two])]));
    const weights = ["weight", "bias"].map((part) => graph.weight(`encoder.conv.conv.${part}`));
    const pad = (config.conv_kernel_size - 1) >> 1;
    const output = swap(node("Conv", [masked, ...weights], { pads: [pad, pad], group: config.conv_groups }));
    return graph.norm(
      node("Add", [hidden, node(config.conv_act === "gelu" ? "Gelu" : "Tanh", [output])]),
      "encoder.conv",
    );
  };

  const embedded = graph.norm(vectors, "embeddings");
  let hidden = embedded;
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = `encoder.layer.${index}`;
    // The head reads only the first token.
    const onlyFirst = index === config.num_hidden_layers - 1;
    const context = attend(hidden, `${layer}.attention.self`, onlyFirst);
    hidden = residual(onlyFirst ? first(hidden, one) : hidden, context, `${layer}.attention.output`);
    hidden = residual(hidden, node("Gelu", linears(hidden, `${layer}.intermediate.dense`)), `${layer}.output`);
    if (index === 0 && config.conv_kernel_size > 0) hidden = convolve(embedded, hidden);
  }
  const pooled = node("Gelu", [graph.linear(first(hidden, one), "pooler.dense")]);
  return graph.encode(node("Squeeze", [graph.linear(pooled, "classifier"), one]));
}
