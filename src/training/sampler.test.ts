import { expect, test } from "vitest";
import { chooseEngine, describeSampler, planSampler } from "./sampler.js";

const VLLM = { version: "0.36.0", obstacle: null, cache_bytes_per_token: 147_456, attention_heads: 32 };
const FACTS = {
  model: { parameters: 8.2e9 },
  device: { gpus: 8, bytes: 80e9 },
  precision: "bf16" as const,
  max_tokens: 32_768,
  vllm: VLLM,
};
const BLOCKED = { ...FACTS, vllm: { ...VLLM, obstacle: "it has a sliding window" } };
const NODE = { processes: 8, heldBytes: 20e9 };

test("vLLM samples wherever it can, and the run says why it does not", () => {
  const said = [FACTS, BLOCKED, { ...FACTS, vllm: null }].map((facts) =>
    describeSampler(planSampler({}, facts, NODE), facts),
  );
  expect(said[0]).toContain("vLLM 0.36.0, in 65%");
  expect(said[1]).toMatch(/Transformers.*sliding window/);
  expect(said[2]).toMatch(/Transformers.*not installed/);
  expect(chooseEngine({ engine: "transformers" }, FACTS)).toBe("transformers");
});

test("vLLM's share always holds the model and one whole rollout, which tensor parallelism splits", () => {
  const crowded = { processes: 8, heldBytes: 70e9 };
  const [whole, split] = [1, 4].map((size) => planSampler({ vllmTensorParallelSize: size }, FACTS, crowded));
  expect(whole.needed_bytes).toBeGreaterThan(16.4e9 + 32_768 * 147_456);
  expect(split.needed_bytes).toBeLessThan(whole.needed_bytes / 2);
  for (const plan of [whole, split])
    expect(Number(plan.gpu_memory_utilization) * 80e9).toBeGreaterThanOrEqual(plan.needed_bytes);
});

test("vLLM is never given more than a GPU has", () => {
  const small = { ...FACTS, device: { gpus: 8, bytes: 24e9 } };
  expect(planSampler({}, small, NODE).gpu_memory_utilization).toBe(0.9);
  expect(() => planSampler({ vllmGpuMemoryUtilization: 1 }, small, NODE)).toThrow("more than a whole GPU");
});

test.each([
  [{ engine: "vllm" as const }, BLOCKED, "--engine vllm: it has a sliding window"],
  [{ vllmTensorParallelSize: 2 }, { ...FACTS, vllm: null }, "not installed"],
  [{ engine: "transformers" as const, vllmGpuMemoryUtilization: 0.5 }, FACTS, "is not for --engine transformers"],
  [{ vllmTensorParallelSize: 3 }, FACTS, "must divide"],
  [{ vllmGpuMemoryUtilization: 0.2 }, FACTS, "need 0.32"],
])("%j is refused", (settings, facts, message) => {
  expect(() => planSampler(settings, facts, NODE)).toThrow(message);
});
