import { RecapkitError } from "../support/errors.js";
import { sum } from "../support/numbers.js";
import { plural } from "../support/text.js";
import { estimateMemory } from "./memory.js";
import type { TrainSettings } from "./options.js";
import { ADAPTER_RATE_FACTOR, type StageRecipe } from "./recipe.js";
import type { StagePlan, TrainingFacts } from "./report.js";

interface Circumstances {
  findings: TrainingFacts;
  /** On all machines. */
  processes: number;
  /** Of a stage that has begun, which must go on as it was. */
  earlierBatch?: number;
  earlierRate?: number;
}

/** Works out the steps of a stage from the lengths of its rows. */
export function planStage(
  stage: StageRecipe,
  lengths: readonly number[],
  settings: TrainSettings,
  { findings, processes, earlierBatch, earlierRate }: Circumstances,
): StagePlan {
  const { microBatch } = settings;
  const rollouts = stage.rollouts === undefined ? 1 : (settings.rollouts ?? stage.rollouts);
  const atOnce = microBatch * processes;
  const divides = (batch: number): boolean => (batch * rollouts) % atOnce === 0;
  let batch = earlierBatch ?? settings.batchSize ?? Math.min(stage.batch, lengths.length);
  // The paper's batch would hold each row of a small dataset several times.
  if (!earlierBatch && !settings.batchSize) while (batch < stage.batch && !divides(batch)) batch++;
  if (!divides(batch))
    throw new RecapkitError(
      "bad_option",
      `A step of stage ${stage.name} has ${plural(batch * rollouts, "sequence")}, which cannot be shared evenly as ${processes} × --micro-batch ${microBatch}. Change --batch-size, --micro-batch or --processes.`,
    );
  const sorted = Float64Array.from(lengths).sort();
  const quantile = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1];
  const steps = Math.ceil(((settings.epochs ?? stage.epochs) * lengths.length) / batch);
  const usualRate = Number((stage.learningRate * (settings.lora ? ADAPTER_RATE_FACTOR : 1)).toPrecision(6));
  return {
    name: stage.name,
    rows: lengths.length,
    tokens: { total: sum(lengths), median: quantile(0.5), p95: quantile(0.95), longest: quantile(1) },
    steps: Math.min(steps, settings.maxSteps ?? steps),
    batch,
    rollouts,
    micro_batch: microBatch,
    accumulation: (batch * rollouts) / atOnce,
    learning_rate: earlierRate ?? settings.learningRate ?? usualRate,
    schedule: stage.schedule,
    warmup: stage.warmup,
    weight_decay: stage.weightDecay,
    memory_estimate: estimateMemory(findings, {
      tokens: quantile(1) * microBatch,
      hasAdapters: settings.lora !== undefined,
      hasReference: stage.hasReference ?? false,
      isDistributed: processes > 1,
      gradientCheckpointing: settings.gradientCheckpointing,
    }),
  };
}
