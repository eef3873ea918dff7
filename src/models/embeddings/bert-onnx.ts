import protobuf from "protobufjs";
import type { Safetensors } from "../onnx/safetensors.js";

export interface BertConfig {
  hidden_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  layer_norm_eps: number;
}

/** The fields of the ONNX format that we write. */
const SCHEMA = `syntax = "proto2";
  message Model { optional int64 version = 1; optional Graph graph = 7; repeated Opset opsets = 8; }
  message Opset { optional string domain = 1; optional int64 version = 2; }
  message Graph {
    repeated Node nodes = 1; optional string name = 2; repeated Tensor weights = 5;
    repeated Value inputs = 11; repeated Value outputs = 12;
  }
  message Node {
    repeated string inputs = 1; repeated string outputs = 2; optional string op = 4;
    repeated Attribute attributes = 5; optional string domain = 7;
  }
  message Attribute { optional string name = 1; optional float real = 2; optional int64 integer = 3; optional int32 type = 20; }
  message Tensor { repeated int64 shape = 1; optional int32 type = 2; optional string name = 8; optional bytes data = 9; }
  message Value { optional string name = 1; optional Type type = 2; }
  message Type { optional TensorType tensor = 1; }
  message TensorType { optional int32 type = 1; }`;

/** ONNX's type codes. */
const FLOAT = 1;
const INT_ATTRIBUTE = 2;

/**
 * Builds an ONNX model of a BERT's layers, for repositories that publish only safetensors weights. Its input,
 * `vectors`, is the summed token and position embeddings of equally long texts, and its output is their hidden states.
 */
export function bertOnnx(file: Safetensors, config: BertConfig): Uint8Array {
  const nodes: object[] = [];
  const weights: object[] = [];
  const node = (op: string, inputs: string[], attributes: object[] = [], domain = ""): string => {
    const output = `n${nodes.length}`;
    nodes.push({ op, inputs, outputs: [output], attributes, domain });
    return output;
  };
  const weight = (name: string): string => {
    const { shape, values } = file.tensor(name);
    weights.push({ name, shape, type: FLOAT, data: new Uint8Array(values.buffer) });
    return name;
  };
  const linear = (input: string, name: string): string =>
    node("Add", [node("MatMul", [input, node("Transpose", [weight(`${name}.weight`)])]), weight(`${name}.bias`)]);
  const norm = (input: string, name: string): string =>
    node(
      "LayerNormalization",
      [input, weight(`${name}.LayerNorm.weight`), weight(`${name}.LayerNorm.bias`)],
      [{ name: "epsilon", real: config.layer_norm_eps, type: FLOAT }],
    );
  const residual = (input: string, update: string, name: string): string =>
    norm(node("Add", [input, linear(update, `${name}.dense`)]), name);

  let hidden = norm("vectors", "embeddings");
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = `encoder.layer.${index}`;
    const attention = node(
      "MultiHeadAttention",
      ["query", "key", "value"].map((part) => linear(hidden, `${layer}.attention.self.${part}`)),
      [{ name: "num_heads", integer: config.num_attention_heads, type: INT_ATTRIBUTE }],
      "com.microsoft",
    );
    hidden = residual(hidden, attention, `${layer}.attention.output`);
    hidden = residual(hidden, node("Gelu", [linear(hidden, `${layer}.intermediate.dense`)]), `${layer}.output`);
  }

  const value = (name: string): object => ({ name, type: { tensor: { type: FLOAT } } });
  const graph = { name: "bert", nodes, weights, inputs: [value("vectors")], outputs: [value(hidden)] };
  const opsets = [
    { domain: "", version: 20 },
    { domain: "com.microsoft", version: 1 },
  ];
  return protobuf.parse(SCHEMA).root.lookupType("Model").encode({ version: 9, graph, opsets }).finish();
}
