import type { MemoryEstimate, SetUp, TrainingFacts } from "./report.js";

/** The share of the memory that a plan leaves free, for fragmentation and for the estimate's own error. */
export const MARGIN = 0.1;

export const usableBytes = (bytes: number): number => (1 - MARGIN) * bytes;

type Device = TrainingFacts["device"];

const SHARDINGS = ["none", "fsdp"] as const;
const choices = (fixed: boolean | undefined): boolean[] => (fixed === undefined ? [false, true] : [fixed]);

/** On a CPU, a machine's processes share its memory. Offloading also needs room on the host, if that is known. */
export function fitsIn(device: Device, { total, host }: MemoryEstimate, { offload }: SetUp): boolean {
  const hasRoom = (needed: number, bytes: number): boolean => needed <= usableBytes(bytes);
  if (device.gpus === 0) return hasRoom(host, device.bytes);
  return hasRoom(total, device.bytes) && (!offload || device.host_bytes === null || hasRoom(host, device.host_bytes));
}

/**
 * Returns the simplest set-up that fits, or else the one that needs least. Whatever `given` sets is kept. It may
 * not ask for offloading without checkpointing.
 */
export function chooseSetUp(
  given: Partial<SetUp>,
  { device, processes }: { device: Device; processes: number },
  estimate: (setUp: SetUp) => MemoryEstimate,
): SetUp {
  // Other programs use a CPU's memory too, and the estimate cannot know what the user's own config shards.
  const isCautious = device.gpus === 0 || given.sharding === "custom";
  const shardings = given.sharding ? [given.sharding] : processes > 1 ? SHARDINGS : SHARDINGS.slice(0, 1);
  const checkpointings = choices(given.gradient_checkpointing ?? (isCautious || undefined));
  const offloads = choices(given.offload ?? (isCautious ? false : undefined));
  // Simplest first: checkpointing costs less time than sharding, and sharding less than offloading.
  const allowed = offloads
    .flatMap((offload) =>
      shardings.flatMap((sharding) =>
        checkpointings.map((checkpoints): SetUp => ({ sharding, gradient_checkpointing: checkpoints, offload })),
      ),
    )
    .filter(({ gradient_checkpointing, offload }) => gradient_checkpointing || !offload);
  return (
    allowed.find((setUp) => fitsIn(device, estimate(setUp), setUp)) ??
    allowed.reduce((least, setUp) => (estimate(setUp).total < estimate(least).total ? setUp : least))
  );
}
