import { RecapkitError } from "../support/errors.js";
import { sum } from "../support/numbers.js";
import { plural } from "../support/text.js";
import { estimateMemory } from "./memory.js";
import type { TrainSettings } from "./options.js";
import { ADAPTER_RATE_FACTOR, type StageRecipe } from "./recipe.js";
import type { StagePlan, TrainingFacts } from "./report.js";

interface PlanContext {
  facts: TrainingFacts;
  /** The number of processes over all machines. */
  processes: number;
  /** The batch size and learning rate of a stage that has already begun, and must resume with the same. */
  earlierBatch?: number;
  earlierRate?: number;
}

/** Computes a stage's batch size, steps, learning rate and memory from the token lengths of its rows. */
export function planStage(
  stage: StageRecipe,
  lengths: readonly number[],
  settings: TrainSettings,
  { facts, processes, earlierBatch, earlierRate }: PlanContext,
): StagePlan {
  const { microBatch } = settings;
  const rollouts = stage.rollouts === undefined ? 1 : (settings.rollouts ?? stage.rollouts);
  const sequencesPerPass = microBatch * processes;
  const dividesEvenly = (batch: number): boolean => (batch * rollouts) % sequencesPerPass === 0;
  let batch = earlierBatch ?? settings.batchSize ?? Math.min(stage.batch, lengths.length);
  // A dataset smaller than the paper's batch is one batch, rounded up until the processes can share it evenly.
  if (!earlierBatch && !settings.batchSize) while (batch < stage.batch && !dividesEvenly(batch)) batch++;
  if (!dividesEvenly(batch))
    throw new RecapkitError(
      "bad_option",
      `A step of stage ${stage.name} has ${plural(batch * rollouts, "sequence")}, which cannot be shared evenly as ${processes} × --micro-batch ${microBatch}. Change --batch-size, --micro-batch or --processes.`,
    );
  const sorted = Float64Array.from(lengths).sort();
  const quantile = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1];
  const steps = Math.ceil(((settings.epochs ?? stage.epochs) * lengths.length) / batch);
  const defaultRate = Number((stage.learningRate * (settings.lora ? ADAPTER_RATE_FACTOR : 1)).toPrecision(6));
  return {
    name: stage.name,
    rows: lengths.length,
    tokens: { total: sum(lengths), median: quantile(0.5), p95: quantile(0.95), longest: quantile(1) },
    steps: Math.min(steps, settings.maxSteps ?? steps),
    batch,
    rollouts,
    micro_batch: microBatch,
    accumulation: (batch * rollouts) / sequencesPerPass,
    learning_rate: earlierRate ?? settings.learningRate ?? defaultRate,
    schedule: stage.schedule,
    warmup: stage.warmup,
    weight_decay: stage.weightDecay,
    memory_estimate: estimateMemory(facts, {
      tokens: quantile(1) * microBatch,
      hasAdapters: settings.lora !== undefined,
      hasReference: stage.hasReference ?? false,
      isDistributed: processes > 1,
      gradientCheckpointing: settings.gradientCheckpointing,
    }),
  };
}
