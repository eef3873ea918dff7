import { RecapkitError } from "../support/errors.js";
import { plural } from "../support/text.js";
import { withAdapters } from "./model-size.js";
import { DEFAULT_LORA_RANK, type TrainSettings } from "./options.js";
import { stageFits } from "./plan-stage.js";
import type { StageRecipe } from "./recipe.js";
import type { Remedy, TrainingFacts } from "./report.js";
import { chooseEngine, type SamplerEngine } from "./sampler.js";

/** All that decides whether a training fits. */
export interface FitProblem {
  stages: { recipe: StageRecipe; lengths: readonly number[] }[];
  settings: TrainSettings;
  facts: TrainingFacts;
  /** Over all machines. */
  processes: number;
}

interface RowSizes {
  rows: number;
  longest: number;
}

/** One way to save memory: how a user asks for it, and what it changes. */
interface Change extends Remedy {
  settings?: Partial<TrainSettings>;
  rolloutBatch?: number;
  /** The only sampler with which it saves anything. */
  forEngine?: SamplerEngine;
  /** The rows that each stage is left with. */
  sizes?: RowSizes[];
}

const TOKEN_STEP = 1024;
const MOST_GPUS = 64;
const GPUS_OF_A_MACHINE = 8;

/**
 * Finds changes with which every stage fits by the estimate. It tries every combination of the kinds of change, smallest
 * first, and gives the mildest values of each that fits. No remedy has a flag that it could do without.
 */
export function findRemedies(problem: FitProblem): Remedy[] {
  const sizes = problem.stages.map(({ lengths }) => sizesOf(lengths));
  const limits = shorterRows(problem, sizes);
  const others = [adapters, chosenSetUp, smallerPasses, splitSamplers, smallerShares, otherSampler, rolloutBatches];
  const kinds = [...others.map((kind) => kind(problem)), limits, moreGpus(problem)].filter(({ length }) => length > 0);
  // The last kind varies slowest, so a remedy takes as few GPUs as it can, and then keeps rows as long as it can.
  const firstThatFits = (open: Change[][], chosen: Change[] = []): Change[] | undefined => {
    const [rest, kind] = [open.slice(0, -1), open.at(-1)];
    if (!kind) return fits(problem, sizes, chosen) ? chosen : undefined;
    // Where the lowest limit does not fit, no higher one does.
    if (kind === limits && !firstThatFits(rest, [...limits.slice(-1), ...chosen])) return undefined;
    for (const change of kind) {
      const changes = firstThatFits(rest, [change, ...chosen]);
      if (changes) return changes;
    }
    return undefined;
  };

  const enough: Change[][][] = [];
  const remedies: Remedy[] = [];
  for (const combination of combinationsOf(kinds)) {
    if (enough.some((smaller) => smaller.every((kind) => combination.includes(kind)))) continue;
    const changes = suitsEngine(problem, combination) && firstThatFits(combination);
    if (!changes) continue;
    const { flags, gpus, rows_left_out } = together(changes);
    enough.push(combination);
    remedies.push({ flags, ...(gpus && { gpus }), ...(rows_left_out && { rows_left_out }) });
  }
  return remedies;
}

/** Whether each kind of change bears on the sampler that would run. Other combinations are not worth a search. */
function suitsEngine(problem: FitProblem, combination: Change[][]): boolean {
  if (!hasRollouts(problem)) return true;
  const samples = combination.map(([first]) => first);
  const engine = together(samples).settings?.engine ?? chooseEngine(problem.settings, problem.facts);
  return samples.every(({ forEngine = engine }) => forEngine === engine);
}

/** Every subset but the empty one, smallest first. */
function combinationsOf<Item>(items: Item[]): Item[][] {
  const subsets: Item[][] = [[]];
  for (const item of items) subsets.push(...subsets.map((subset) => [...subset, item]));
  return subsets.slice(1).sort((a, b) => a.length - b.length);
}

function together(changes: Change[]): Change {
  return Object.assign({}, ...changes, {
    flags: changes.flatMap(({ flags }) => flags),
    settings: Object.assign({}, ...changes.map(({ settings }) => settings)),
  });
}

function fits(problem: FitProblem, givenSizes: RowSizes[], changes: Change[]): boolean {
  const {
    settings: changed,
    gpus: processes = problem.processes,
    sizes = givenSizes,
    rolloutBatch,
  } = together(changes);
  const settings = { ...problem.settings, ...changed };
  const { model, max_tokens } = problem.facts;
  const facts = {
    ...problem.facts,
    model: changed?.lora ? withAdapters(model, changed.lora) : model,
    max_tokens: changed?.maxTokens ?? max_tokens,
  };
  if (settings.offload && settings.gradientCheckpointing === false) return false;
  if ((changed?.vllmTensorParallelSize ?? 1) > processes / settings.machines) return false;
  try {
    return problem.stages.every(({ recipe }, at) => {
      const stage = { ...recipe, rolloutBatch: recipe.rolloutBatch && (rolloutBatch ?? recipe.rolloutBatch) };
      return stageFits(stage, sizes[at], settings, { facts, processes });
    });
  } catch (error) {
    // A change that would be refused, such as one after which the batch cannot be shared, is no remedy.
    if (error instanceof RecapkitError) return false;
    throw error;
  }
}

const sizesOf = (lengths: readonly number[]): RowSizes => ({
  rows: lengths.length,
  longest: lengths.reduce((a, b) => Math.max(a, b), 0),
});
const hasRollouts = ({ stages }: FitProblem): boolean => stages.some(({ recipe }) => recipe.rollouts !== undefined);
const halvesOf = (value: number): number[] => (value < 2 ? [] : [value >> 1, ...halvesOf(value >> 1)]);

function adapters({ settings }: FitProblem): Change[] {
  return settings.lora ? [] : [{ flags: ["--lora"], settings: { lora: DEFAULT_LORA_RANK } }];
}

/** Undoes the user's own choices, as few as it can. */
function chosenSetUp({ settings: { sharding, gradientCheckpointing, offload } }: FitProblem): Change[] {
  const undone: Change[] = [];
  if (gradientCheckpointing === false)
    undone.push({ flags: ["--gradient-checkpointing"], settings: { gradientCheckpointing: true } });
  if (sharding === "none") undone.push({ flags: ["--sharding", "fsdp"], settings: { sharding: "fsdp" } });
  if (offload === false) undone.push({ flags: ["--offload"], settings: { offload: true } });
  return combinationsOf(undone).map(together);
}

function smallerPasses({ settings }: FitProblem): Change[] {
  return halvesOf(settings.microBatch).map((microBatch) => ({
    flags: ["--micro-batch", `${microBatch}`],
    settings: { microBatch },
  }));
}

function splitSamplers(problem: FitProblem): Change[] {
  const { settings, facts, processes } = problem;
  if (!hasRollouts(problem)) return [];
  return Array.from({ length: Math.max(GPUS_OF_A_MACHINE, processes / settings.machines) }, (_, at) => at + 1)
    .filter((size) => size > (settings.vllmTensorParallelSize ?? 1) && facts.model.attention_heads % size === 0)
    .map((size) => ({
      flags: ["--vllm-tensor-parallel-size", `${size}`],
      settings: { vllmTensorParallelSize: size },
      forEngine: "vllm",
    }));
}

/** Lowers a share that the user gave, in tenths. */
function smallerShares({ settings: { vllmGpuMemoryUtilization: given = 0 } }: FitProblem): Change[] {
  return Array.from({ length: 9 }, (_, at) => (9 - at) / 10)
    .filter((share) => share < given)
    .map((share) => ({
      flags: ["--vllm-gpu-memory-utilization", `${share}`],
      settings: { vllmGpuMemoryUtilization: share },
      forEngine: "vllm",
    }));
}

function otherSampler(problem: FitProblem): Change[] {
  const engine = problem.settings.engine === "transformers" ? "vllm" : "transformers";
  return hasRollouts(problem) ? [{ flags: ["--engine", engine], settings: { engine } }] : [];
}

function rolloutBatches({ stages }: FitProblem): Change[] {
  const largest = Math.max(...stages.map(({ recipe }) => recipe.rolloutBatch ?? 0));
  return halvesOf(largest).map((rolloutBatch) => ({
    flags: ["--rollout-batch", `${rolloutBatch}`],
    rolloutBatch,
    forEngine: "transformers",
  }));
}

function shorterRows({ stages }: FitProblem, given: RowSizes[]): Change[] {
  const longest = Math.max(...given.map(({ longest }) => longest));
  const changes: Change[] = [];
  for (let limit = Math.floor((longest - 1) / TOKEN_STEP) * TOKEN_STEP; limit > 0; limit -= TOKEN_STEP) {
    const sizes = stages.map(({ recipe, lengths }) =>
      recipe.fillsMaxTokens
        ? { rows: lengths.length, longest: limit }
        : sizesOf(lengths.filter((length) => length <= limit)),
    );
    if (sizes.some(({ rows }) => rows === 0)) break;
    const lost = Math.max(...sizes.map(({ rows }, at) => given[at].rows - rows));
    const flags = ["--max-tokens", `${limit}`];
    changes.push({ flags, settings: { maxTokens: limit }, sizes, ...(lost > 0 && { rows_left_out: lost }) });
  }
  return changes;
}

function moreGpus({ processes, facts }: FitProblem): Change[] {
  const changes: Change[] = [];
  for (let gpus = 2 ** Math.floor(Math.log2(processes) + 1); gpus <= MOST_GPUS; gpus *= 2) {
    // Further machines are taken to be like this one, or to have eight GPUs.
    const machines = Math.ceil(gpus / Math.max(GPUS_OF_A_MACHINE, facts.device.gpus));
    changes.push({ flags: [], gpus, settings: { machines } });
  }
  return changes;
}

export function describeRemedy({ flags, gpus, rows_left_out }: Remedy): string {
  const change = [flags.join(" "), gpus && `${gpus} such GPUs`].filter(Boolean).join(" on ");
  return rows_left_out ? `${change}, which leaves out ${plural(rows_left_out, "row")}` : change;
}
