import type { TrainSettings } from "./options.js";
import type { TrainingFacts } from "./report.js";

/**
 * The facts of a machine with these GPUs, on which Python has not run. It is taken to compute in bf16, and to have the vLLM
 * that RL installs.
 */
export function factsOnGpus(
  { model, max_tokens }: Pick<TrainingFacts, "model" | "max_tokens">,
  device: TrainingFacts["device"],
  { precision = "bf16" }: TrainSettings,
): TrainingFacts {
  const vllm = {
    version: "(assumed)",
    obstacle: null,
    cache_bytes_per_token: 2 * model.layers * model.kv_width * (precision === "bf16" ? 2 : 4),
    attention_heads: model.attention_heads,
  };
  return { model, device, precision, max_tokens, vllm };
}

/** With `--gpu-memory`, a dry run plans for another machine, which has one such GPU for each process. */
export function plannedFacts(facts: TrainingFacts, settings: TrainSettings): TrainingFacts {
  const { gpuMemory, processes = Math.max(1, facts.device.gpus) } = settings;
  if (gpuMemory === undefined) return facts;
  return factsOnGpus(facts, { name: "GPU", gpus: processes, bytes: gpuMemory * 1e9, host_bytes: null }, settings);
}

export function countProcesses({ device }: TrainingFacts, { processes, machines }: TrainSettings): number {
  return (processes ?? Math.max(1, device.gpus)) * machines;
}
