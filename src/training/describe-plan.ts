import { number } from "../jobs/command/render.js";
import { formatBytes, plural } from "../support/text.js";
import { MARGIN, usableBytes } from "./choose-set-up.js";
import { describeRemedy } from "./remedies.js";
import type { Remedy, SetUp, StagePlan, TrainingFacts } from "./report.js";

/** Fewer steps than this teach a model little. */
const FEW_STEPS = 30;

/** With fewer digits, the parts of an estimate would not seem to add up to its total. */
const MEMORY_DIGITS = 3;
/** Enough to show a single byte of a terabyte. */
const MOST_DIGITS = 13;

export const formatMemory = (bytes: number): string => formatBytes(bytes, MEMORY_DIGITS);

/** Formats two amounts with as many digits as it takes to tell them apart. */
function formatApart(needed: number, available: number): [needed: string, available: string] {
  let digits = MEMORY_DIGITS;
  while (digits < MOST_DIGITS && formatBytes(needed, digits) === formatBytes(available, digits)) digits++;
  return [formatBytes(needed, digits), formatBytes(available, digits)];
}

export function describeSetUp({ sharding, gradient_checkpointing, offload }: SetUp): string {
  const parts = [
    { none: "no sharding", fsdp: "FSDP", custom: "your own sharding" }[sharding],
    gradient_checkpointing ? "gradient checkpointing" : "no checkpointing",
    offload && "offloaded activations",
  ];
  return parts.filter(Boolean).join(", ");
}

/** Says why a stage's batch is not the paper's, and warns if it leaves few steps. */
export function batchNotes(stage: StagePlan, maxSteps: number | undefined): string[] {
  const { name, batch, batch_from: source, paper_batch: paper, rows, steps } = stage;
  const notes = [];
  if (source === "data")
    notes.push(
      `Stage ${name} has ${plural(rows, "row")}, so its batch is ${number(batch)} and not the paper's ${paper}. --batch-size sets another.`,
    );
  if (source === "processes")
    notes.push(
      `Stage ${name} has a batch of ${number(batch)} and not the paper's ${paper}, so that the processes can share it evenly. --batch-size sets another.`,
    );
  if (source === "earlier_run")
    notes.push(`Stage ${name} keeps the batch of ${number(batch)} that the run began with.`);
  if (steps < FEW_STEPS && steps !== maxSteps && source !== "earlier_run") {
    const advice =
      source === "flag" && batch > 1 ? "Lower --batch-size, or raise --epochs." : "Add rows, or raise --epochs.";
    notes.push(`Warning: stage ${name} has only ${plural(steps, "step")}, which may teach the model little. ${advice}`);
  }
  return notes;
}

/** Warns if a machine with GPUs has too little memory of its own. */
export function hostNotes({ name, memory_estimate: { host } }: StagePlan, { device }: TrainingFacts): string[] {
  if (device.gpus === 0 || device.host_bytes === null || host <= device.host_bytes) return [];
  const [needed, available] = formatApart(host, device.host_bytes);
  return [
    `Warning: stage ${name} may need ${needed} of the host's memory to load or write the model, and there is ${available}.`,
  ];
}

/** Says how much a stage that does not fit needs. `amount` is "about", or "at least" before the rows are measured. */
export function describeShortfall(stage: StagePlan, { device }: TrainingFacts, amount = "about"): string {
  const { total, host } = stage.memory_estimate;
  const needs = (bytes: number, where: string, has: number): string => {
    const [needed, usable] = formatApart(bytes, usableBytes(has));
    return `Stage ${stage.name} needs ${amount} ${needed} ${where} (${describeSetUp(stage)}). Only ${usable} is usable, because ${100 * MARGIN}% of the ${formatMemory(has)} is kept free.`;
  };
  if (device.gpus === 0) return needs(host, "of memory", device.bytes);
  const isHostShort = total <= usableBytes(device.bytes) && device.host_bytes !== null;
  return isHostShort
    ? needs(host, "on the host", device.host_bytes as number)
    : needs(total, "on each GPU", device.bytes);
}

export function describeRemedies(remedies: readonly Remedy[]): string {
  const advice =
    remedies.length > 0
      ? ["By the same estimate, any one of these fits:", ...remedies.map((remedy) => `  ${describeRemedy(remedy)}`)]
      : ["A search of the flags that save memory found nothing that fits. Try a smaller model, or larger GPUs."];
  return [...advice, "If the estimate is wrong, --no-memory-check trains anyway."].join("\n");
}
