import type { MemoryEstimate, TrainingFacts } from "./report.js";

export interface ForwardPass {
  /** In the longest pass of one process. */
  tokens: number;
  hasAdapters: boolean;
  hasReference: boolean;
  gradientCheckpointing: boolean;
  isDistributed: boolean;
}

const FP32 = 4;
const TILE = { tokens: 4096, words: 32_768 };
/** A gradient and Adam's two moments. With several processes there is also the copy that is exchanged. */
const VALUES_PER_TRAINED = 3;

/** Counts the tensors that a Llama-like model keeps for its backward pass. It leaves out the libraries themselves. */
export function estimateMemory({ model, precision, device }: TrainingFacts, pass: ForwardPass): MemoryEstimate {
  const { parameters, trained_parameters: trained, layers, width, inner_width: inner } = model;
  const narrow = precision === "bf16" ? 2 : FP32;
  const stored = pass.hasAdapters ? narrow : FP32;
  // With adapters, the reference is the same model with them off.
  const copies = pass.hasReference && !pass.hasAdapters ? 2 : 1;
  const weights = copies * ((parameters - trained) * stored + trained * FP32);
  // Norms keep 32-bit copies. The rest: the inputs of projections, queries, keys, values, outputs, and the gated MLP.
  const layer = 4 * width * FP32 + (6 * width + 4 * inner) * narrow;
  // A layer that is computed again also holds its gradients.
  const perToken = pass.gradientCheckpointing ? layers * width * stored + 2 * layer : (layers + 1) * layer;
  // TRL scores a tile of the logits at a time: in a kernel on a GPU, and otherwise through about nine copies of it.
  const logits =
    Math.min(pass.tokens, TILE.tokens) * Math.min(model.vocabulary, TILE.words) * (device.gpus > 0 ? 2 : 9);
  const parts = {
    weights,
    gradients_and_optimizer: trained * (VALUES_PER_TRAINED + Number(pass.isDistributed)) * FP32,
    activations: pass.tokens * perToken + logits * FP32,
  };
  return { ...parts, total: parts.weights + parts.gradients_and_optimizer + parts.activations };
}
