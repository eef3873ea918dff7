// Linear layers in 8-bit integers. A few channels of a transformer's activations are far larger than the rest, and
// would use up the 8 bits. So activations and weights are both multiplied by an orthogonal (Hadamard) matrix, which
// spreads those channels over their neighbours and leaves the product unchanged.
import type { Graph } from "./graph.js";
import type { Weights } from "./safetensors.js";

/** How many channels are mixed at a time. A layer's width must be a multiple of it. */
export const BLOCK = 64;
/** Irregular signs. Without them, channels that share a sign would add up to a new outlier. */
const SIGNS = Float32Array.from({ length: BLOCK }, (_, at) => ((at * at * at) % 67 < 34 ? 1 : -1) / Math.sqrt(BLOCK));

/** Applies several layers to one input. Each token has its own scale, so no other text affects its result. */
export function int8Linears(graph: Graph, input: string, names: string[]): string[] {
  const node = graph.node.bind(graph);
  const identity = Float32Array.from({ length: BLOCK * BLOCK }, (_, at) => (at % (BLOCK + 1) === 0 ? 1 : 0));
  const blocks = node("Reshape", [input, graph.integers(-1, BLOCK)]);
  const rotated = node("MatMul", [blocks, graph.constant(rotate(identity), [BLOCK, BLOCK])]);
  const layers = names.map((name) => quantize(graph.file.tensor(`${name}.weight`)));
  const tokens = node("Reshape", [rotated, graph.integers(-1, layers[0].shape[0])]);
  const [high, low] = ["ReduceMax", "ReduceMin"].map((reduce) => node(reduce, [tokens, graph.integers(1)]));
  const scales = node("Div", [node("Max", [high, node("Neg", [low]), graph.scalar(1e-20)]), graph.scalar(127)]);
  const flat = node("Reshape", [scales, graph.integers(-1)]);
  const zero = graph.constant(Uint8Array.of(128), []);
  const bytes = node("QuantizeLinear", [tokens, flat, node("Expand", [zero, node("Shape", [flat])])], { axis: 0 });
  const shape = node("Concat", [node("Shape", [input], { end: -1 }), graph.integers(-1)], { axis: 0 });
  return layers.map((layer, index) => {
    const weights = graph.constant(layer.bytes, layer.shape);
    const product = node("com.microsoft.MatMulIntegerToFloat", [
      bytes,
      weights,
      scales,
      graph.constant(layer.scales),
      zero,
    ]);
    return node("Add", [node("Reshape", [product, shape]), graph.weight(`${names[index]}.bias`)]);
  });
}

/** Rotates and transposes a layer's weights, and rounds them with one scale for each output. */
function quantize({ shape: [outputs, inputs], values }: Weights) {
  const bytes = new Int8Array(values.length);
  const scales = new Float32Array(outputs);
  for (let output = 0; output < outputs; output++) {
    const row = rotate(values.subarray(output * inputs, (output + 1) * inputs));
    let largest = 1e-20;
    for (let at = 0; at < inputs; at++) if (Math.abs(row[at]) > largest) largest = Math.abs(row[at]);
    scales[output] = largest / 127;
    const factor = 127 / largest;
    // Truncating a positive number is several times as fast as Math.round.
    for (let at = 0; at < inputs; at++) bytes[at * outputs + output] = ((row[at] * factor + 128.5) | 0) - 128;
  }
  return { bytes, scales, shape: [inputs, outputs] };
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
