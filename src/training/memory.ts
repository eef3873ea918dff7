import type { MemoryEstimate, TrainingFacts } from "./report.js";

export interface ForwardPass {
  /** Tokens in the longest forward pass of one process. */
  tokens: number;
  hasAdapters: boolean;
  hasReference: boolean;
  gradientCheckpointing: boolean;
  isDistributed: boolean;
}

const FP32_BYTES = 4;
/** The largest tile of logits that TRL scores at once. */
const TILE = { tokens: 4096, vocabulary: 32_768 };
/** A gradient and Adam's two moments. Distributed training adds a fourth value, the gradient copy that is exchanged. */
const VALUES_PER_TRAINED_PARAMETER = 3;

/**
 * Estimates one process's memory from the tensors that a Llama-like model keeps for its backward pass. The libraries'
 * own memory is not counted.
 */
export function estimateMemory({ model, precision, device }: TrainingFacts, pass: ForwardPass): MemoryEstimate {
  const { parameters, trained_parameters: trained, layers, width, inner_width: inner } = model;
  const computeBytes = precision === "bf16" ? 2 : FP32_BYTES;
  const weightBytes = pass.hasAdapters ? computeBytes : FP32_BYTES;
  // With LoRA, the reference model is the same weights with the adapters turned off.
  const copies = pass.hasReference && !pass.hasAdapters ? 2 : 1;
  const weights = copies * ((parameters - trained) * weightBytes + trained * FP32_BYTES);
  // Norms keep 32-bit copies. The other terms are the projections' inputs, queries, keys, values, outputs and the gated
  // MLP.
  const layerBytes = 4 * width * FP32_BYTES + (6 * width + 4 * inner) * computeBytes;
  // With checkpointing, each layer keeps only its input, and the layer being recomputed also holds its gradients.
  const perToken = pass.gradientCheckpointing
    ? layers * width * weightBytes + 2 * layerBytes
    : (layers + 1) * layerBytes;
  // A GPU kernel needs two copies of a tile of logits, and the CPU code about nine.
  const logits =
    Math.min(pass.tokens, TILE.tokens) * Math.min(model.vocabulary, TILE.vocabulary) * (device.gpus > 0 ? 2 : 9);
  const parts = {
    weights,
    gradients_and_optimizer: trained * (VALUES_PER_TRAINED_PARAMETER + Number(pass.isDistributed)) * FP32_BYTES,
    activations: pass.tokens * perToken + logits * FP32_BYTES,
  };
  return { ...parts, total: parts.weights + parts.gradients_and_optimizer + parts.activations };
}
