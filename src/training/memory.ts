import { sum } from "../support/numbers.js";
import type { MemoryEstimate, SetUp, TrainingFacts } from "./report.js";
import { type SamplerPlan, VLLM_ASLEEP_BYTES } from "./sampler.js";

/** What a stage asks of the hardware, however it is set up. */
export interface Workload {
  /** The longest row. */
  tokens: number;
  microBatch: number;
  /** Over all machines. */
  processes: number;
  machines: number;
  hasAdapters: boolean;
  hasReference: boolean;
  /** Whether summarised blocks are masked in training, and evicted in rollouts. */
  hidesBlocks: boolean;
  /** The rollouts that Transformers decodes together. Only RL has this. */
  rolloutBatch?: number;
}

const FP32 = 4;
/** The largest tile of logits that TRL scores at once. */
const TILE = { tokens: 4096, vocabulary: 32_768 };
/** CUDA's context, its kernels and NCCL's buffers; and on the host, Python with PyTorch and TRL. */
const LIBRARY_BYTES = { gpu: 3e9, hostOfGpu: 4e9, cpu: 0.9e9 };
/** Rows with hidden blocks are taken to have a block every so many tokens, and this share of tokens in summaries. */
const BLOCKS = { tokens: 1000, summaryShare: 0.2, longestTokens: 7000 };
/** A video token is merged from four patches, each of this many values. */
const VIDEO = { patches: 4, patchValues: 1536 };

/**
 * Estimates the peak of one process, from the tensors that a Llama-like model keeps. `sampler` is for RL, whose peak is
 * the higher of a training pass and of sampling.
 */
export function estimateMemory(
  facts: TrainingFacts,
  work: Workload,
  setUp: SetUp,
  sampler?: SamplerPlan,
): MemoryEstimate {
  const hasGpus = facts.device.gpus > 0;
  const { weights, gradients, buckets, optimizer } = stateBytes(facts, work, setUp);
  const hasVllm = sampler?.engine === "vllm";
  // On a CPU, vLLM does not free its memory between samplings.
  const idleSampler = hasVllm ? (hasGpus ? VLLM_ASLEEP_BYTES : sampler.needed_bytes) : 0;
  const pass = {
    weights,
    gradients_and_optimizer: gradients + buckets + optimizer,
    working_copies: workingCopyBytes(facts, work, setUp),
    activations: activationBytes(facts, work, setUp),
    libraries: libraryBytes(facts) + idleSampler,
  };
  // vLLM's weights are copied from the trainer's one tensor at a time, of which the embeddings are the largest.
  const sampling = hasVllm
    ? sampler.needed_bytes + facts.model.vocabulary * facts.model.width * FP32
    : decodingBytes(facts, work, setUp);
  const whileSampling = sampler ? heldBytes(facts, work, setUp) + sampling : 0;
  const total = Math.max(sum(Object.values(pass)), whileSampling);
  const host = hasGpus ? hostBytes(facts, work, setUp) : (total * work.processes) / work.machines;
  const parts = Object.entries({ ...pass, while_sampling: whileSampling, total, host });
  return Object.fromEntries(parts.map(([name, bytes]) => [name, Math.ceil(bytes)])) as unknown as MemoryEstimate;
}

/** What one process keeps from step to step: its libraries, its weights, the reference model's and the optimiser's state. */
export function heldBytes(facts: TrainingFacts, work: Workload, setUp: SetUp): number {
  const { weights, optimizer, buckets } = stateBytes(facts, work, setUp);
  return libraryBytes(facts) + weights + optimizer + buckets;
}

const libraryBytes = ({ device }: TrainingFacts): number => (device.gpus > 0 ? LIBRARY_BYTES.gpu : LIBRARY_BYTES.cpu);
const isSharded = ({ sharding }: SetUp): boolean => sharding !== "none";
const computeBytes = ({ precision }: TrainingFacts): number => (precision === "bf16" ? 2 : FP32);

/** The size of a frozen weight, and of a value that passes from layer to layer. */
function storedBytes(facts: TrainingFacts, work: Workload, setUp: SetUp): number {
  return work.hasAdapters || isSharded(setUp) ? computeBytes(facts) : FP32;
}

function stateBytes(
  facts: TrainingFacts,
  work: Workload,
  setUp: SetUp,
): Record<"weights" | "gradients" | "buckets" | "optimizer", number> {
  const { parameters, trained_parameters: trained } = facts.model;
  // With LoRA, the reference model is the same weights with the adapters turned off.
  const frozen = parameters - trained + (work.hasReference && !work.hasAdapters ? parameters : 0);
  const shards = isSharded(setUp) ? work.processes : 1;
  return {
    weights: (frozen * storedBytes(facts, work, setUp) + trained * FP32) / shards,
    gradients: (trained * FP32) / shards,
    // Unsharded processes exchange a second copy of the gradients, which they never free.
    buckets: work.processes > shards ? trained * FP32 : 0,
    optimizer: (2 * trained * FP32) / shards,
  };
}

/** Sharded, the weights that are gathered at one time, and their whole gradients. Otherwise, autocast's bf16 copies. */
function workingCopyBytes(facts: TrainingFacts, work: Workload, setUp: SetUp): number {
  const { model } = facts;
  const compute = computeBytes(facts);
  if (!isSharded(setUp)) return compute < FP32 ? model.trained_parameters * compute : 0;
  const outsideLayers = model.parameters - model.layers * model.layer_parameters;
  // The layer in use, the next one, and the buffer that it arrives in.
  const gathered = (outsideLayers + 3 * model.layer_parameters) * compute;
  const trained = work.hasAdapters
    ? model.trained_parameters / model.layers
    : outsideLayers - model.vision_parameters + model.layer_parameters;
  // A gradient is copied to 32 bits to be summed over the processes.
  return gathered + trained * (compute + FP32);
}

/** What checkpointing keeps of a pass: each layer's input. */
function checkpointBytes(facts: TrainingFacts, work: Workload, setUp: SetUp): number {
  return work.tokens * work.microBatch * facts.model.layers * facts.model.width * storedBytes(facts, work, setUp);
}

function activationBytes(facts: TrainingFacts, work: Workload, setUp: SetUp): number {
  const { layers, width, inner_width: inner, query_width: query, kv_width: kv, vocabulary } = facts.model;
  const compute = computeBytes(facts);
  const tokens = work.tokens * work.microBatch;
  // Each stretch between two evictions gets its own copy of the keys and values of the summaries before it.
  const keyCopies = work.hidesBlocks ? (work.tokens / BLOCKS.tokens) * (BLOCKS.summaryShare / 2) : 0;
  const copiedKeys = keyCopies * 2 * query * compute;
  // Autocast makes a copy of its input for each projection, and for each adapter.
  const casts = compute < FP32 ? 3 * width + (work.hasAdapters ? query + inner : 0) : 0;
  // Norms keep 32-bit copies. The rest are the projections' inputs, attention's inputs and output, and the gated MLP.
  const layer =
    (2 * width + query + kv) * (FP32 + compute) + (2 * width + 5 * query + 4 * inner + casts) * compute + copiedKeys;
  const layerGradients = 2 * width * FP32 + (2 * width + 2 * inner) * compute + copiedKeys;
  const kept = setUp.gradient_checkpointing
    ? tokens * layer + (setUp.offload && facts.device.gpus > 0 ? 0 : checkpointBytes(facts, work, setUp))
    : tokens * layers * layer;
  // A GPU kernel needs two copies of a tile of logits, and the CPU code about nine.
  const tile = Math.min(tokens, TILE.tokens) * Math.min(vocabulary, TILE.vocabulary) * FP32;
  const headGradient = work.hasAdapters ? 0 : vocabulary * width * FP32;
  const loss = tile * (facts.device.gpus > 0 ? 2 : 9) + headGradient;
  return kept + tokens * layerGradients + loss + visionBytes(facts, tokens);
}

/** The pixels, and one layer of the frozen vision encoder, which keeps nothing for a backward pass. */
function visionBytes(facts: TrainingFacts, tokens: number): number {
  const { vision_width: width } = facts.model;
  return width === 0
    ? 0
    : tokens * VIDEO.patches * (VIDEO.patchValues * FP32 + width * (4 * FP32 + 8 * computeBytes(facts)));
}

/** Sampling with Transformers: a whole copy of the model to compute with, the cache, and the pass over the prompts. */
function decodingBytes(facts: TrainingFacts, work: Workload, setUp: SetUp): number {
  const { parameters, layers, width, inner_width: inner, kv_width: kv } = facts.model;
  const { tokens, hidesBlocks, rolloutBatch = 0 } = work;
  const copy = isSharded(setUp) ? parameters * computeBytes(facts) : workingCopyBytes(facts, work, setUp);
  const cached = hidesBlocks ? Math.min(tokens, BLOCKS.longestTokens + BLOCKS.summaryShare * tokens) : tokens;
  const cache = cached * 2 * layers * kv * storedBytes(facts, work, setUp);
  // A problem to reason about is short, and a video's prompt is most of its row.
  const prompt = hidesBlocks ? Math.min(tokens, BLOCKS.tokens) : tokens;
  return copy + rolloutBatch * (cache + prompt * (3 * inner + 2 * width) * computeBytes(facts));
}

/** The peak of a machine's own memory, beside its GPUs': while it loads the model, trains, or writes the result. */
function hostBytes(facts: TrainingFacts, work: Workload, setUp: SetUp): number {
  const { parameters } = facts.model;
  const processes = work.processes / work.machines;
  // Weights that are loaded in their stored type are mapped from the file, and so shared by the processes.
  const isMapped = work.hasAdapters ? facts.precision === "bf16" : isSharded(setUp);
  const loading = isMapped ? 0 : processes * parameters * FP32;
  const offloaded = setUp.offload ? processes * checkpointBytes(facts, work, setUp) : 0;
  // The first process holds the result in 32 bits, and then in the type that it is saved in.
  const writing = parameters * (FP32 + computeBytes(facts));
  return processes * LIBRARY_BYTES.hostOfGpu + Math.max(loading, offloaded + writing);
}
