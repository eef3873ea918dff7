import { z } from "zod";
import { RecapkitError } from "../support/errors.js";
import { flagOf, option, type SettingsOf } from "../support/options/declare.js";
import { numberFrom, wholeNumber } from "../support/options/values.js";

const ENGINES = ["vllm", "transformers"] as const;
export type SamplerEngine = (typeof ENGINES)[number];

/** vLLM's activations, CUDA graphs and libraries while it samples. */
const VLLM_OVERHEAD_BYTES = 4e9;
/** What vLLM keeps on a GPU while it sleeps, such as its CUDA graphs. */
export const VLLM_ASLEEP_BYTES = 2e9;
/** The most that vLLM and the trainer take together. The rest is for fragmentation and the reward's classifier. */
const USABLE_SHARE = 0.9;

export const samplerOptions = {
  engine: option(z.enum(ENGINES, "must be vllm or transformers").optional(), {
    help: "what samples the rollouts: vllm or transformers",
    value: "name",
    shownDefault: "vllm where it is installed and can run the model",
  }),
  vllmGpuMemoryUtilization: option(numberFrom(0.01, 1).optional(), {
    help: "the share of each GPU that vLLM takes while it samples",
    shownDefault: "what the trainer leaves",
  }),
  vllmTensorParallelSize: option(wholeNumber(1).optional(), {
    help: "GPUs that share one copy of the model in vLLM",
    shownDefault: "1",
  }),
};

type SamplerSettings = Pick<SettingsOf<typeof samplerOptions>, keyof typeof samplerOptions>;

/** What Python reports of the vLLM that is installed beside the trainer. */
export interface VllmFacts {
  version: string;
  /** Why it cannot sample for this model on this machine, if it cannot. */
  obstacle: string | null;
  /** The keys and values of one token, over all layers. */
  cache_bytes_per_token: number;
  attention_heads: number;
}

interface Facts {
  model: { parameters: number };
  device: { gpus: number; bytes: number };
  precision: "bf16" | "fp32";
  max_tokens: number;
  vllm?: VllmFacts | null;
}

export interface SamplerPlan {
  engine: SamplerEngine;
  /** Null with Transformers, and on a CPU unless it was given. */
  gpu_memory_utilization: number | null;
  tensor_parallel_size: number;
  /** The least that vLLM takes in one process while it samples, or the share that was given. */
  needed_bytes: number;
}

/** Chooses vLLM wherever it can sample. A flag that asks for it, or sets it up, is refused where it cannot. */
export function chooseEngine(settings: SamplerSettings, { vllm }: Pick<Facts, "vllm">): SamplerEngine {
  const setUpBy = (["vllmGpuMemoryUtilization", "vllmTensorParallelSize"] as const).find((name) => settings[name]);
  if (settings.engine === "transformers") {
    if (setUpBy) throw new RecapkitError("bad_option", `${flagOf(setUpBy)} is not for --engine transformers.`);
    return "transformers";
  }
  if (vllm && !vllm.obstacle) return "vllm";
  if (!settings.engine && !setUpBy) return "transformers";
  const cause = vllm?.obstacle ?? "vLLM is not installed beside the trainer";
  const remedy = vllm
    ? "Use --engine transformers"
    : "Install recapkit's vllm extra there, or use --engine transformers";
  throw new RecapkitError("bad_option", `${setUpBy ? flagOf(setUpBy) : "--engine vllm"}: ${cause}. ${remedy}.`);
}

/**
 * Plans an RL stage's sampler. On a GPU, vLLM frees its memory while the trainer runs its passes, so it competes only with
 * `heldBytes`: the libraries, weights and optimiser state that one process keeps between steps.
 */
export function planSampler(
  settings: SamplerSettings,
  facts: Facts,
  { processes, heldBytes }: { processes: number; heldBytes: number },
): SamplerPlan {
  const { vllm, device } = facts;
  if (chooseEngine(settings, facts) === "transformers" || !vllm)
    return { engine: "transformers", gpu_memory_utilization: null, tensor_parallel_size: 1, needed_bytes: 0 };
  const { vllmTensorParallelSize: size = 1, vllmGpuMemoryUtilization: givenShare } = settings;
  if (processes % size !== 0 || vllm.attention_heads % size !== 0)
    throw new RecapkitError(
      "bad_option",
      `--vllm-tensor-parallel-size must divide both the number of processes, ${processes}, and the model's ${vllm.attention_heads} attention heads.`,
    );
  const weights = facts.model.parameters * (facts.precision === "bf16" ? 2 : 4);
  const overhead = device.gpus > 0 ? VLLM_OVERHEAD_BYTES : 0;
  const least = (weights + facts.max_tokens * vllm.cache_bytes_per_token) / size + overhead;
  const leastShare = Math.ceil((100 * least) / device.bytes) / 100;
  if (givenShare !== undefined && givenShare < leastShare)
    throw new RecapkitError(
      "bad_option",
      `--vllm-gpu-memory-utilization: the model and the cache of one whole rollout need ${leastShare > 1 ? "more than a whole GPU. Raise" : `${leastShare}. Raise it, or`} --vllm-tensor-parallel-size, or lower --max-tokens.`,
    );
  const leftShare = Math.floor(100 * (USABLE_SHARE - heldBytes / device.bytes)) / 100;
  // A plan that does not fit may still be run, with --no-memory-check, and vLLM cannot have more than there is.
  const defaultShare = device.gpus > 0 ? Math.min(USABLE_SHARE, Math.max(leastShare, leftShare)) : null;
  return {
    engine: "vllm",
    gpu_memory_utilization: givenShare ?? defaultShare,
    tensor_parallel_size: size,
    needed_bytes: Math.ceil(givenShare === undefined ? least : givenShare * device.bytes),
  };
}

export function describeSampler(plan: SamplerPlan, { vllm }: Pick<Facts, "vllm">): string {
  const { engine, gpu_memory_utilization: share, tensor_parallel_size: size } = plan;
  if (engine === "vllm") {
    const memory = share === null ? "" : `, in ${Math.round(100 * share)}% of each device's memory`;
    return `Rollouts come from vLLM ${vllm?.version}${memory}${size > 1 ? `, split over ${size} processes` : ""}.`;
  }
  const reason = vllm ? vllm.obstacle : "vLLM is not installed";
  return `Rollouts come from Transformers, which is too slow for long runs${reason ? `, because ${reason}` : ""}.`;
}
