import { RecapkitError } from "../support/errors.js";
import { sum } from "../support/numbers.js";
import { plural } from "../support/text.js";
import { chooseBatch } from "./choose-batch.js";
import { chooseSetUp, fitsIn } from "./choose-set-up.js";
import { estimateMemory, heldBytes, type Workload } from "./memory.js";
import type { TrainSettings } from "./options.js";
import { ADAPTER_RATE_FACTOR, type StageRecipe } from "./recipe.js";
import type { SetUp, StagePlan, TrainingFacts } from "./report.js";
import { planSampler, type SamplerPlan } from "./sampler.js";

export interface PlanContext {
  facts: TrainingFacts;
  /** The number of processes over all machines. */
  processes: number;
  /** The batch size and learning rate of a stage that has already begun, and must resume with the same. */
  earlierBatch?: number;
  earlierRate?: number;
  /** How the stage's checkpoint is sharded, if it has one. */
  savedSharding?: SetUp["sharding"];
}

/** Computes a stage's batch size, steps, learning rate and set-up from the token lengths of its rows. */
export function planStage(
  stage: StageRecipe,
  lengths: readonly number[],
  settings: TrainSettings,
  context: PlanContext,
): StagePlan {
  const { processes, earlierRate } = context;
  const { microBatch, epochs = stage.epochs } = settings;
  const { batch, rollouts, source } = planBatch(stage, lengths.length, settings, context);
  const sorted = Float64Array.from(lengths).sort();
  const quantile = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1];
  const steps = Math.ceil((epochs * lengths.length) / batch);
  const defaultRate = Number((stage.learningRate * (settings.lora ? ADAPTER_RATE_FACTOR : 1)).toPrecision(6));
  return {
    name: stage.name,
    rows: lengths.length,
    tokens: { total: sum(lengths), median: quantile(0.5), p95: quantile(0.95), longest: quantile(1) },
    steps: Math.min(steps, settings.maxSteps ?? steps),
    batch,
    batch_from: source,
    paper_batch: stage.batch,
    rollouts,
    micro_batch: microBatch,
    accumulation: (batch * rollouts) / (microBatch * processes),
    learning_rate: earlierRate ?? settings.learningRate ?? defaultRate,
    schedule: stage.schedule,
    warmup: stage.warmup,
    weight_decay: stage.weightDecay,
    ...planMemory(stage, { tokens: quantile(1), sequences: (batch * rollouts) / processes }, settings, context),
  };
}

/** The `fits` of `planStage`, without a pass over the rows. */
export function stageFits(
  stage: StageRecipe,
  { rows, longest }: { rows: number; longest: number },
  settings: TrainSettings,
  context: PlanContext,
): boolean {
  const { batch, rollouts } = planBatch(stage, rows, settings, context);
  const sequences = (batch * rollouts) / context.processes;
  return planMemory(stage, { tokens: longest, sequences }, settings, context).fits;
}

function planBatch(
  stage: StageRecipe,
  rows: number,
  settings: TrainSettings,
  { processes, earlierBatch }: PlanContext,
): { batch: number; rollouts: number; source: StagePlan["batch_from"] } {
  const { microBatch, batchSize, epochs = stage.epochs } = settings;
  const rollouts = stage.rollouts === undefined ? 1 : (settings.rollouts ?? stage.rollouts);
  const dividesEvenly = (batch: number): boolean => (batch * rollouts) % (microBatch * processes) === 0;
  const byDefault = chooseBatch(stage.batch, { rows, epochs }, dividesEvenly);
  const batch = earlierBatch ?? batchSize ?? byDefault.batch;
  if (!dividesEvenly(batch)) {
    const advice = earlierBatch
      ? "The run keeps the batch that it began with, so change --micro-batch or --processes."
      : "Change --batch-size, --micro-batch or --processes.";
    throw new RecapkitError(
      "bad_option",
      `A step of stage ${stage.name} has ${plural(batch * rollouts, "sequence")}, which cannot be shared evenly as ${processes} × --micro-batch ${microBatch}. ${advice}`,
    );
  }
  return { batch, rollouts, source: batchSize ? "flag" : batch === byDefault.batch ? byDefault.source : "earlier_run" };
}

/** `sequences` is one process's share of a step. */
function planMemory(
  stage: StageRecipe,
  { tokens, sequences }: { tokens: number; sequences: number },
  settings: TrainSettings,
  context: PlanContext,
): Pick<StagePlan, keyof SetUp | "sampler" | "memory_estimate" | "fits"> {
  const { facts, processes } = context;
  const work: Workload = {
    tokens,
    processes,
    microBatch: settings.microBatch,
    machines: settings.machines,
    hasAdapters: settings.lora !== undefined,
    hasReference: stage.hasReference ?? false,
    hidesBlocks: stage.hidesBlocks ?? false,
    rolloutBatch: stage.rolloutBatch && Math.min(stage.rolloutBatch, sequences),
  };
  const samplerFor = (setUp: SetUp): SamplerPlan | undefined =>
    stage.rollouts === undefined
      ? undefined
      : planSampler(settings, facts, { processes, heldBytes: heldBytes(facts, work, setUp) });
  const estimate = (setUp: SetUp): StagePlan["memory_estimate"] =>
    estimateMemory(facts, work, setUp, samplerFor(setUp));
  const setUp = chooseSetUp(givenSetUp(stage, settings, context), { device: facts.device, processes }, estimate);
  const [sampler, needed] = [samplerFor(setUp), estimate(setUp)];
  return { ...setUp, ...(sampler && { sampler }), memory_estimate: needed, fits: fitsIn(facts.device, needed, setUp) };
}

/** The parts of the set-up that the user's flags or a checkpoint decide. */
function givenSetUp(
  { name }: StageRecipe,
  settings: TrainSettings,
  { processes, savedSharding }: PlanContext,
): Partial<SetUp> {
  const { gradientCheckpointing, offload } = settings;
  const refuse = (message: string): never => {
    throw new RecapkitError("bad_option", message);
  };
  const sharding = hasOwnSharding(settings) ? "custom" : (settings.sharding ?? savedSharding);
  if (settings.sharding && savedSharding && settings.sharding !== savedSharding)
    refuse(`The checkpoint of stage ${name} can only be resumed with --sharding ${savedSharding}. Leave the flag out.`);
  if (sharding === "fsdp" && processes === 1)
    refuse(
      settings.sharding
        ? "--sharding fsdp needs at least two processes. See --processes."
        : `The checkpoint of stage ${name} is sharded, so resuming it needs at least two processes. See --processes.`,
    );
  return { sharding, gradient_checkpointing: gradientCheckpointing, offload };
}

export function hasOwnSharding({ accelerateConfig, trainerArgs }: TrainSettings): boolean {
  return Boolean(accelerateConfig || trainerArgs?.fsdp || trainerArgs?.deepspeed);
}

/** Only a GPU's estimate refuses a stage. A CPU can swap, and the user's own sharding is not known. */
export function isRefused({ fits, sharding }: StagePlan, { device }: TrainingFacts): boolean {
  return !fits && device.gpus > 0 && sharding !== "custom";
}
