import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { messageOf, RecapkitError } from "../../../support/errors.js";
import { defaultCacheTokens, freeMemory, type Memory } from "../cache-size.js";
import { DEFAULT_GPU_MEMORY_UTILIZATION, type DecodeSettings } from "../options.js";
import type { Vocabulary } from "../text/vocabulary.js";
import { cannotEvictError, type GgufMetadata, readGgufMetadata, requireGguf } from "./gguf-metadata.js";
import type { KvCache } from "./kv-cache.js";
import { CACHE_TYPES, NativeCache } from "./native-cache.js";
import { openVocabulary } from "./native-vocabulary.js";
import { loadRuntime, type Runtime } from "./runtime.js";

export interface LoadedModel extends GgufMetadata {
  vocabulary: Vocabulary;
  cache: KvCache;
  cacheBytes: number;
  /** `cpu`, `cuda`, `metal` or `vulkan`. */
  device: string;
  /** Whether restart mode works, in which the tokens after an evicted range are removed and computed again. */
  canRestart: boolean;
  close(): Promise<void>;
}

/** Loads a GGUF file with a cache for `slots` sequences, and checks that the cache can evict a range of tokens. */
export async function loadModel(settings: DecodeSettings, slots: number): Promise<LoadedModel> {
  const {
    model: path,
    kvCacheDtype: type = "f16",
    gpuMemoryUtilization = DEFAULT_GPU_MEMORY_UTILIZATION,
    signal,
  } = settings;
  await requireGguf(path);
  const runtime = await loadRuntime();
  const { call, llama } = runtime;
  const metadata = await readGgufMetadata(runtime, path);
  signal?.throwIfAborted();

  const gpu = settings.gpuLayers !== 0 && runtime.gpu;
  const model = await call.loadModel(resolve(path), {
    ...call.modelDefaults(),
    n_gpu_layers: settings.gpuLayers ?? -1,
  });
  if (!model) {
    const remedy = gpu ? "If it is too large for the GPU, lower --gpu-layers." : "Download or convert it again.";
    throw new RecapkitError("bad_model", `${path} could not be loaded.${await runtime.takeLoggedErrors()} ${remedy}`);
  }
  // `memento train` records its settings, and gives a model its chats exactly as the template writes them.
  const vocabulary = openVocabulary(call, model, Object.keys(metadata.trainedEviction).length === 0);
  let cache: NativeCache | undefined;
  const close = async (): Promise<void> => {
    await vocabulary.close();
    cache?.close();
    call.freeModel(model);
  };
  try {
    signal?.throwIfAborted();
    const positions = settings.maxModelLen ?? metadata.positions;
    const bytesPerToken = metadata.valuesPerToken * CACHE_TYPES[type].bytesPerValue;
    const memory = await measureMemory(runtime, gpu ? gpuMemoryUtilization : undefined);
    const cells = settings.cacheTokens ?? defaultCacheTokens(positions * slots, bytesPerToken, memory);
    const cacheBytes = cells * bytesPerToken;
    // Allocating more than is free would succeed, and the system would then kill the process while it zeroes the cache.
    if (!gpu && cacheBytes > memory.free) {
      const sizes = `${(cacheBytes / 1e9).toFixed(1)} GB, and ${(memory.free / 1e9).toFixed(1)} GB is free`;
      throw new RecapkitError("no_cache", `A cache of ${cells} tokens takes ${sizes}. Lower --cache-tokens.`);
    }
    const threads = settings.threads ?? Math.max(1, Math.min(llama.cpuMathCores, availableParallelism()));
    // llama.cpp gives a LongRoPE model its long-context factors only if the cache is larger than its original context.
    const { shortRopePositions = positions } = metadata;
    const minCells = positions > shortRopePositions ? shortRopePositions + 1 : 0;
    cache = await NativeCache.open(runtime, model, { cells, minCells, slots, threads, type });
    const canRestart = await tryEviction(cache).catch((error) => {
      throw error instanceof RecapkitError ? error : cannotEvictError(path, metadata.architecture, messageOf(error));
    });
    return { ...metadata, vocabulary, cache, cacheBytes, device: gpu || "cpu", canRestart, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function measureMemory({ llama }: Runtime, utilization: number | undefined): Promise<Memory> {
  if (utilization === undefined) return { free: freeMemory() };
  const { free, total } = await llama.getVramState();
  return { free, gpu: { total, utilization } };
}

/** Runs a trial eviction, which also warms up the model. Returns whether restart mode works too. */
async function tryEviction(cache: KvCache): Promise<boolean> {
  const feed = (position: number, tokens: number[]): Promise<unknown> =>
    cache.feed([{ slot: 0, position, tokens, wantsLogits: true }]);
  await feed(0, [0, 0, 0, 0]);
  cache.remove(0, { start: 1, end: 3 });
  await feed(4, [0]);
  const canSkip = await cache.skipTo(0, 8).then(
    () => true,
    () => false,
  );
  cache.clear(0);
  return canSkip && cache.keepsHistory;
}
