import { sum } from "../../../support/numbers.js";
import type { EngineLoad } from "../engine.js";

/** The size of the cache in tokens, from vLLM's /metrics. vLLM keeps one page empty. */
export function readCacheTokens(metrics: string): number {
  const labels = /^vllm:cache_config_info\{.*/m.exec(metrics)?.[0] ?? "";
  const label = (name: string): number => Number(new RegExp(`[{,]${name}="(\\d+)"`).exec(labels)?.[1]);
  const tokens = (label("num_gpu_blocks") - 1) * label("block_size");
  if (Number.isNaN(tokens)) throw new Error("its /metrics does not give the size of the cache");
  return tokens;
}

export function readLoad(metrics: string, cacheTokens: number): EngineLoad {
  const byEngine = (name: string): number[] =>
    [...metrics.matchAll(new RegExp(`^vllm:${name}\\{.*\\} (\\S+)$`, "gm"))].map(([, value]) => Number(value));
  const total = (name: string): number => sum(byEngine(name));
  const shares = byEngine("kv_cache_usage_perc");
  return {
    running: total("num_requests_running"),
    waiting: total("num_requests_waiting"),
    cells: Math.round((sum(shares) / Math.max(1, shares.length)) * cacheTokens),
    promptTokens: total("prompt_tokens_total"),
    sharedTokens: total("prefix_cache_hits_total"),
    recomputed: total("num_preemptions_total"),
    // vLLM never swaps a sequence out.
    swapped: 0,
    swappedBytes: 0,
  };
}
