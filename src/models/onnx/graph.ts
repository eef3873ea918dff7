import protobuf from "protobufjs";
import type { Safetensors } from "./safetensors.js";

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
  message Attribute {
    optional string name = 1; optional float real = 2; optional int64 integer = 3; repeated int64 integers = 8;
    optional int32 type = 20;
  }
  message Tensor { repeated int64 shape = 1; optional int32 type = 2; optional string name = 8; optional bytes data = 9; }
  message Value { optional string name = 1; optional Type type = 2; }
  message Type { optional TensorType tensor = 1; }
  message TensorType { optional int32 type = 1; }`;

/** ONNX's codes for the types of tensors. */
const TYPES = { Float32Array: 1, Uint8Array: 2, Int8Array: 3, Int32Array: 6, BigInt64Array: 7 };
type Values = Float32Array | Uint8Array | Int8Array | Int32Array | BigInt64Array;
type Attribute = number | number[] | { real: number };

function encodeAttribute([name, value]: [string, Attribute]): object {
  if (Array.isArray(value)) return { name, integers: value, type: 7 };
  return typeof value === "number" ? { name, integer: value, type: 2 } : { name, ...value, type: 1 };
}

/** A protocol buffer holds at most 2 GiB. */
const MAX_BYTES = 2e9;

/** Applies the linear layers of these names to one input. */
export type Linears = (graph: CheckpointGraph, input: string, names: string[]) => string[];

export const floatLinears: Linears = (graph, input, names) => names.map((name) => graph.linear(input, name));

/** Assembles an ONNX model. Each method returns the name of the value that it adds. */
export class Graph {
  private readonly nodes: object[] = [];
  private readonly constants: object[] = [];
  private readonly inputs: object[] = [];
  private bytes = 0;

  input(name: string, type: keyof typeof TYPES = "Float32Array"): string {
    this.inputs.push({ name, type: { tensor: { type: TYPES[type] } } });
    return name;
  }

  /** An operator outside the standard has its domain before its name, as in `com.microsoft.MultiHeadAttention`. */
  node(operator: string, inputs: string[], attributes: Record<string, Attribute> = {}): string {
    const output = `n${this.nodes.length}`;
    const domain = operator.split(".");
    const op = domain.pop();
    this.nodes.push({
      op,
      domain: domain.join("."),
      inputs,
      outputs: [output],
      attributes: Object.entries(attributes).map(encodeAttribute),
    });
    return output;
  }

  constant(values: Values, shape = [values.length]): string {
    this.bytes += values.byteLength;
    if (this.bytes > MAX_BYTES)
      throw new Error("its layers take over 2 GB. Run it on a server, and give that address.");
    const name = `c${this.constants.length}`;
    const data = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
    this.constants.push({ name, shape, type: TYPES[values[Symbol.toStringTag]], data });
    return name;
  }

  integers(...values: number[]): string {
    return this.constant(BigInt64Array.from(values, BigInt));
  }

  scalar(value: number): string {
    return this.constant(Float32Array.of(value), []);
  }

  encode(output: string): Uint8Array {
    const outputs = [{ name: output, type: { tensor: { type: TYPES.Float32Array } } }];
    const graph = { name: "model", nodes: this.nodes, weights: this.constants, inputs: this.inputs, outputs };
    const opsets = [
      { domain: "", version: 20 },
      { domain: "com.microsoft", version: 1 },
    ];
    return protobuf.parse(SCHEMA).root.lookupType("Model").encode({ version: 9, graph, opsets }).finish();
  }
}

/** A graph whose layers take their weights from a checkpoint, by name. */
export class CheckpointGraph extends Graph {
  constructor(
    readonly file: Safetensors,
    private readonly epsilon: number,
  ) {
    super();
  }

  weight(name: string): string {
    const { shape, values } = this.file.tensor(name);
    return this.constant(values, shape);
  }

  linear(input: string, name: string): string {
    const product = this.node("MatMul", [input, this.node("Transpose", [this.weight(`${name}.weight`)])]);
    return this.node("Add", [product, this.weight(`${name}.bias`)]);
  }

  norm(input: string, name: string): string {
    const weights = [this.weight(`${name}.LayerNorm.weight`), this.weight(`${name}.LayerNorm.bias`)];
    return this.node("LayerNormalization", [input, ...weights], { epsilon: { real: this.epsilon } });
  }
}
