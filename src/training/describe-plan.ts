import { number } from "../jobs/command/render.js";
import { formatBytes, plural } from "../support/text.js";
import { MARGIN } from "./choose-set-up.js";
import { describeRemedy } from "./remedies.js";
import type { Remedy, SetUp, StagePlan, TrainingFacts } from "./report.js";

/** Fewer steps than this teach a model little. */
const FEW_STEPS = 30;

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
  return [
    `Warning: stage ${name} may need ${formatBytes(host)} of the host's memory to load or write the model, and there is ${formatBytes(device.host_bytes)}.`,
  ];
}

/** Says how much a stage that does not fit needs. `amount` is "about", or "at least" before the rows are measured. */
export function describeShortfall(stage: StagePlan, { device }: TrainingFacts, amount = "about"): string {
  const { total, host } = stage.memory_estimate;
  const needs = (bytes: number, where: string, has: number): string =>
    `Stage ${stage.name} needs ${amount} ${formatBytes(bytes)} ${where} (${describeSetUp(stage)}). There is ${formatBytes(has)}, of which ${100 * MARGIN}% is kept free.`;
  if (device.gpus === 0) return needs(host, "of memory", device.bytes);
  const isHostShort = total <= (1 - MARGIN) * device.bytes && device.host_bytes !== null;
  return isHostShort
    ? needs(host, "on the host", device.host_bytes as number)
    : needs(total, "on each GPU", device.bytes);
}

export function describeRemedies(remedies: readonly Remedy[]): string {
  const advice =
    remedies.length > 0
      ? ["By the same estimate, any one of these fits:", ...remedies.map((remedy) => `  ${describeRemedy(remedy)}`)]
      : ["No flag makes it fit. Use a smaller model, or larger GPUs."];
  return [...advice, "If the estimate is wrong, --no-memory-check trains anyway."].join("\n");
}
