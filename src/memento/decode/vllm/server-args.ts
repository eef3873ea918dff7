import { defaultCacheTokens } from "../cache-size.js";
import type { Delimiters } from "../eviction/eviction.js";
import { DEFAULT_GPU_MEMORY_UTILIZATION, type DecodeSettings } from "../options.js";
import type { ModelDescription } from "./description.js";

export interface ServerPlan {
  settings: DecodeSettings;
  model: ModelDescription;
  delimiters: Delimiters | undefined;
  slots: number;
  socketPath: string;
  /** Free bytes of main memory. */
  freeBytes: number;
}

/** Tokens in a page of the cache. vLLM's CPU attention needs a multiple of 32, and 16 is its default on a GPU. */
const PAGE_TOKENS = { cpu: 32, gpu: 16 };

/** The bytes that one token takes in the cache. */
export function bytesPerToken(settings: DecodeSettings, model: ModelDescription): number {
  if (String(settings.vllmArgs?.kv_cache_dtype).startsWith("fp8")) return model.values_per_token;
  return model.values_per_token * (dtypeOf(settings, model) === "float32" ? 4 : 2);
}

/** The arguments of `vllm serve`. */
export function serverArgs(plan: ServerPlan): string[] {
  const { settings, model, delimiters: found, slots, socketPath } = plan;
  const { additional_config: otherConfig, ...passed } = settings.vllmArgs ?? {};
  const delimiters = found && [found.blockStart, found.blockEnd, found.summaryStart, found.summaryEnd];
  const flags = {
    uds: socketPath,
    // A folder's generation_config.json would otherwise cap every response at its max_new_tokens.
    generation_config: "vllm",
    skip_tokenizer_init: true,
    disable_uvicorn_access_log: true,
    dtype: dtypeOf(settings, model),
    // Without eviction a response must fit in the cache, and -1 has vLLM find the length that does.
    max_model_len: settings.maxModelLen ?? (found ? undefined : -1),
    max_num_seqs: slots,
    tensor_parallel_size: settings.tensorParallelSize,
    ...(model.device === "cpu" ? cpuFlags(plan) : gpuFlags(plan)),
    ...passed,
    // Each request has its own settings. With -1 here, the plugin would stay off where it cannot work, and not say so.
    additional_config: {
      ...(otherConfig as object),
      memento: delimiters ? { keep_last_n_blocks: 0, delimiters } : false,
    },
  };
  return [settings.model, ...Object.entries(flags).flatMap(toArguments)];
}

/** vLLM's `auto` would halve a float32 model, which on most CPUs is slower as well as less exact. */
export function dtypeOf({ dtype = "auto" }: DecodeSettings, model: ModelDescription): string {
  return dtype === "auto" && model.device === "cpu" && model.dtype === "float32" ? "float32" : dtype;
}

function gpuFlags({ settings }: ServerPlan): object {
  const { cacheTokens, gpuMemoryUtilization = DEFAULT_GPU_MEMORY_UTILIZATION } = settings;
  return {
    gpu_memory_utilization: gpuMemoryUtilization,
    ...(cacheTokens && pageFlags(cacheTokens, settings, PAGE_TOKENS.gpu)),
  };
}

function cpuFlags({ settings, model, delimiters, slots, freeBytes }: ServerPlan): object {
  const bytes = bytesPerToken(settings, model);
  const maxNeeded = (settings.maxModelLen ?? model.positions) * slots;
  const tokens = settings.cacheTokens ?? defaultCacheTokens(maxNeeded, bytes, { free: freeBytes });
  const pages = pageFlags(tokens, settings, PAGE_TOKENS.cpu);
  return {
    ...pages,
    // vLLM would otherwise ask for nine tenths of the machine's memory.
    kv_cache_memory_bytes: pages.num_gpu_blocks_override * pages.block_size * bytes,
    // Compiling takes minutes, and needs a C++ compiler.
    enforce_eager: true,
    // Without the plugin, a seeded request whose prompt is read in chunks stops vLLM's CPU engine.
    ...(!delimiters && {
      enable_chunked_prefill: false,
      max_model_len: settings.maxModelLen ?? Math.min(model.positions, tokens),
    }),
  };
}

function pageFlags(tokens: number, { vllmArgs }: DecodeSettings, defaultSize: number) {
  const size = Number(vllmArgs?.block_size ?? defaultSize);
  // vLLM keeps one page empty.
  return { block_size: size, num_gpu_blocks_override: Math.ceil(tokens / size) + 1 };
}

function toArguments([name, value]: [string, unknown]): string[] {
  const flag = name.replaceAll("_", "-");
  const toText = (each: unknown): string => (typeof each === "string" ? each : JSON.stringify(each));
  if (value === undefined || value === null) return [];
  if (typeof value === "boolean") return [value ? `--${flag}` : `--no-${flag}`];
  return Array.isArray(value) ? [`--${flag}`, ...value.map(toText)] : [`--${flag}=${toText(value)}`];
}
