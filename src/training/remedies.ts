import { RecapkitError } from "../support/errors.js";
import { plural } from "../support/text.js";
import { withAdapters } from "./model-size.js";
import { DEFAULT_LORA_RANK, type TrainSettings } from "./options.js";
import { planStage } from "./plan-stage.js";
import type { StageRecipe } from "./recipe.js";
import type { Remedy, TrainingFacts } from "./report.js";

/** All that decides whether a training fits. */
export interface FitProblem {
  stages: { recipe: StageRecipe; lengths: readonly number[] }[];
  settings: TrainSettings;
  facts: TrainingFacts;
  /** Over all machines. */
  processes: number;
}

/** A changed problem, and how a user makes that change. */
type Change = [remedy: Remedy, problem: FitProblem];

const TOKEN_STEP = 1024;
const MOST_GPUS = 64;

/** Finds changes with which every stage fits by the estimate. Each is enough alone, and the mildest of its kind. */
export function findRemedies(problem: FitProblem): Remedy[] {
  const alone = searches(problem);
  if (problem.settings.lora) return alone;
  const [lora, adapted] = withLora(problem);
  if (fits(adapted)) return [lora, ...alone];
  return [...alone, ...searches(adapted).map((remedy) => ({ ...remedy, flags: [...lora.flags, ...remedy.flags] }))];
}

function searches(problem: FitProblem): Remedy[] {
  const kinds = [chosenSetUp, smallerPasses, smallerRolloutBatches, splitSamplers, otherSampler, shorterRows, moreGpus];
  return kinds.flatMap((kind) => {
    for (const [remedy, changed] of kind(problem)) if (fits(changed)) return [remedy];
    return [];
  });
}

function fits({ stages, settings, facts, processes }: FitProblem): boolean {
  try {
    return stages.every(({ recipe, lengths }) => planStage(recipe, lengths, settings, { facts, processes }).fits);
  } catch (error) {
    // A change that would be refused, such as one after which the batch cannot be shared, is no remedy.
    if (error instanceof RecapkitError) return false;
    throw error;
  }
}

function withFlags(problem: FitProblem, flags: string[], settings: Partial<TrainSettings>): Change {
  return [{ flags }, { ...problem, settings: { ...problem.settings, ...settings } }];
}

function withLora(problem: FitProblem): Change {
  const facts = { ...problem.facts, model: withAdapters(problem.facts.model, DEFAULT_LORA_RANK) };
  return withFlags({ ...problem, facts }, ["--lora"], { lora: DEFAULT_LORA_RANK });
}

/** Undoes the user's own choices: each alone, and then all. */
function* chosenSetUp(problem: FitProblem): Generator<Change> {
  const { sharding, gradientCheckpointing, offload } = problem.settings;
  const undone: [flags: string[], settings: Partial<TrainSettings>][] = [];
  if (gradientCheckpointing === false) undone.push([["--gradient-checkpointing"], { gradientCheckpointing: true }]);
  if (sharding === "none") undone.push([["--sharding", "fsdp"], { sharding: "fsdp" }]);
  if (offload === false) undone.push([["--offload"], { offload: true }]);
  const all: (typeof undone)[number] = [
    undone.flatMap(([flags]) => flags),
    Object.assign({}, ...undone.map(([, settings]) => settings)),
  ];
  for (const [flags, settings] of undone.length > 1 ? [...undone, all] : undone)
    if (!(settings.offload && (settings.gradientCheckpointing ?? gradientCheckpointing) === false))
      yield withFlags(problem, flags, settings);
}

function* halvesOf(value: number): Generator<number> {
  for (let half = Math.floor(value / 2); half >= 1; half = Math.floor(half / 2)) yield half;
}

function* smallerPasses(problem: FitProblem): Generator<Change> {
  for (const microBatch of halvesOf(problem.settings.microBatch))
    yield withFlags(problem, ["--micro-batch", `${microBatch}`], { microBatch });
}

function* smallerRolloutBatches(problem: FitProblem): Generator<Change> {
  for (const size of halvesOf(Math.max(...problem.stages.map(({ recipe }) => recipe.rolloutBatch ?? 0)))) {
    const stages = problem.stages.map(({ recipe, lengths }) => ({
      recipe: { ...recipe, rolloutBatch: recipe.rolloutBatch && size },
      lengths,
    }));
    yield [{ flags: ["--rollout-batch", `${size}`] }, { ...problem, stages }];
  }
}

function* splitSamplers(problem: FitProblem): Generator<Change> {
  const { settings, processes } = problem;
  for (let size = 2 * (settings.vllmTensorParallelSize ?? 1); size <= processes / settings.machines; size *= 2)
    yield withFlags(problem, ["--vllm-tensor-parallel-size", `${size}`], { vllmTensorParallelSize: size });
}

function* otherSampler(problem: FitProblem): Generator<Change> {
  yield withFlags(problem, ["--engine", "transformers"], { engine: "transformers" });
}

function* shorterRows(problem: FitProblem): Generator<Change> {
  const longest = problem.stages.flatMap(({ lengths }) => lengths).reduce((a, b) => Math.max(a, b));
  for (let limit = Math.floor((longest - 1) / TOKEN_STEP) * TOKEN_STEP; limit > 0; limit -= TOKEN_STEP) {
    const stages = problem.stages.map(({ recipe, lengths }) => ({
      recipe,
      lengths: recipe.fillsMaxTokens ? lengths.map(() => limit) : lengths.filter((length) => length <= limit),
    }));
    if (stages.some(({ lengths }) => lengths.length === 0)) return;
    const lost = Math.max(...stages.map(({ lengths }, at) => problem.stages[at].lengths.length - lengths.length));
    const remedy = { flags: ["--max-tokens", `${limit}`], ...(lost > 0 && { rows_left_out: lost }) };
    yield [remedy, { ...problem, facts: { ...problem.facts, max_tokens: limit }, stages }];
  }
}

function* moreGpus(problem: FitProblem): Generator<Change> {
  for (let gpus = 2 ** Math.floor(Math.log2(problem.processes) + 1); gpus <= MOST_GPUS; gpus *= 2) {
    // Further machines are taken to be like this one, or to have eight GPUs.
    const machines = Math.ceil(gpus / Math.max(8, problem.facts.device.gpus));
    yield [
      { flags: [], gpus },
      { ...problem, processes: gpus, settings: { ...problem.settings, machines } },
    ];
  }
}

export function describeRemedy({ flags, gpus, rows_left_out }: Remedy): string {
  const change = [flags.join(" "), gpus && `${gpus} such GPUs`].filter(Boolean).join(" on ");
  return rows_left_out ? `${change}, which leaves out ${plural(rows_left_out, "row")}` : change;
}
