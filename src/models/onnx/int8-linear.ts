// Linear layers in 8-bit integers. A few channels of a transformer's activations are far larger than the rest, and
// would use up the 8 bits. So activations and weights are both multiplied by an orthogonal (Hadamard) matrix, which
// spreads those channels over their neighbours and leaves the product unchanged.
import { floatLinears, Graph, type Linears } from "./graph.js";
import type { Runtime } from "./runtime.js";
import type { Weights } from "./safetensors.js";

/** How many channels are mixed at a time. It must be a power of 4. */
const BLOCK = 64;
/** Irregular signs. Without them, channels that share a sign would add up to a new outlier. */
const SIGNS = Float32Array.from({ length: BLOCK }, (_, at) => (at ** 3 % 67 < 34 ? 1 : -1) / Math.sqrt(BLOCK));
const ROTATION = rotate(Float32Array.from({ length: BLOCK * BLOCK }, (_, at) => (at % (BLOCK + 1) === 0 ? 1 : 0)));
/** The byte that stands for 0 in an unsigned tensor. */
const ZERO = 128;

/** Each token has its own scale, so no other text in the batch affects its result. */
export async function int8Linears(runtime: Runtime): Promise<Linears> {
  const canOverflow = await productsOverflow(runtime);
  return (graph, input, names) => {
    const weights = names.map((name) => graph.file.tensor(`${name}.weight`));
    const width = weights[0].shape[1];
    if (width % BLOCK !== 0) return floatLinears(graph, input, names);
    const node = graph.node.bind(graph);
    const zero = graph.constant(Uint8Array.of(ZERO), []);
    const blocks = node("Reshape", [input, graph.integers(-1, BLOCK)]);
    const rotated = node("MatMul", [blocks, graph.constant(ROTATION, [BLOCK, BLOCK])]);
    const tokens = node("Reshape", [rotated, graph.integers(-1, width)]);
    const [high, low] = ["ReduceMax", "ReduceMin"].map((reduce) => node(reduce, [tokens, graph.integers(1)]));
    const scales = node("Div", [node("Max", [high, node("Neg", [low]), graph.scalar(1e-20)]), graph.scalar(127)]);
    const flat = node("Reshape", [scales, graph.integers(-1)]);
    const bytes = node("QuantizeLinear", [tokens, flat, node("Expand", [zero, node("Shape", [flat])])], { axis: 0 });
    const shape = node("Concat", [node("Shape", [input], { end: -1 }), graph.integers(-1)], { axis: 0 });
    return names.map((name, index) => {
      const layer = quantize(weights[index], canOverflow);
      const product = node("com.microsoft.MatMulIntegerToFloat", [
        bytes,
        node("Transpose", [graph.constant(layer.bytes, weights[index].shape)]),
        scales,
        graph.constant(layer.scales),
        zero,
      ]);
      return node("Add", [node("Reshape", [product, shape]), graph.weight(`${name}.bias`)]);
    });
  };
}

/** x86 processors without VNNI add each two neighbouring products in 16 bits, which can overflow. */
async function productsOverflow({ open, Tensor }: Runtime): Promise<boolean> {
  const [size, shape] = [BLOCK * BLOCK, [BLOCK, BLOCK]];
  const graph = new Graph();
  const inputs = [graph.input("bytes", "Uint8Array"), graph.constant(new Int8Array(size).fill(127), shape)];
  const output = graph.node("com.microsoft.MatMulIntegerToFloat", [...inputs, graph.scalar(1), graph.scalar(1)]);
  const session = await open(graph.encode(output));
  const { data } = await session.run({ bytes: new Tensor(new Uint8Array(size).fill(255), shape) });
  await session.release();
  return data[0] !== BLOCK * 255 * 127;
}

/** Rotates a layer's weights, and rounds them with one scale for each output. */
function quantize({ shape: [outputs, inputs], values }: Weights, canOverflow: boolean) {
  const bytes = new Int8Array(values.length);
  const scales = new Float32Array(outputs);
  for (let output = 0; output < outputs; output++) {
    const start = output * inputs;
    const row = rotate(values.subarray(start, start + inputs));
    let largest = 1e-20;
    for (let at = 0; at < inputs; at++) if (Math.abs(row[at]) > largest) largest = Math.abs(row[at]);
    // No activation is over 255, so two weights that sum to at most 128 are safe.
    if (canOverflow)
      for (let at = 0; at < inputs; at += 2) largest = Math.max(largest, Math.abs(row[at] + row[at + 1]));
    scales[output] = largest / 127;
    const factor = 127 / largest;
    // Truncating a positive number is several times as fast as Math.round.
    for (let at = 0; at < inputs; at++) bytes[start + at] = ((row[at] * factor + 128.5) | 0) - 128;
  }
  return { bytes, scales };
}

/** The fast Walsh-Hadamard transform of each block, in place. */
function rotate(values: Float32Array): Float32Array {
  for (let at = 0; at < values.length; at++) values[at] *= SIGNS[at & (BLOCK - 1)];
  for (let step = 1; step < BLOCK; step *= 4)
    for (let start = 0; start < values.length; start += 4 * step)
      for (let at = start; at < start + step; at++) {
        const a = values[at] + values[at + step];
        const b = values[at] - values[at + step];
        const c = values[at + 2 * step] + values[at + 3 * step];
        const d = values[at + 2 * step] - values[at + 3 * step];
        values[at] = a + c;
        values[at + step] = b + d;
        values[at + 2 * step] = a - c;
        values[at + 3 * step] = b - d;
      }
  return values;
}
