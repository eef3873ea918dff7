/** The default batch is halved until a stage has this many steps, or until it is `SMALLEST_BATCH`. */
export const WANTED_STEPS = 100;
const SMALLEST_BATCH = 8;

/**
 * The default batch: the paper's where that leaves enough steps, and else a smaller one. `canShare` says whether the
 * processes can share a batch evenly. If not, the paper's moves to the nearest that they can, and a smaller one is rounded up.
 */
export function chooseBatch(
  paperBatch: number,
  { rows, epochs }: { rows: number; epochs: number },
  canShare: (batch: number) => boolean,
): { batch: number; source: "paper" | "data" | "processes" } {
  let wanted = paperBatch;
  while (wanted > SMALLEST_BATCH && (epochs * rows) / wanted < WANTED_STEPS) wanted = Math.ceil(wanted / 2);
  wanted = Math.min(wanted, rows);
  const isLowered = wanted < paperBatch;
  for (let distance = 0; ; distance++) {
    const nearby = isLowered ? [wanted + distance] : [wanted - distance, wanted + distance];
    const batch = nearby.find((size) => size > 0 && canShare(size));
    if (batch === paperBatch) return { batch, source: "paper" };
    if (batch) return { batch, source: isLowered && batch < paperBatch ? "data" : "processes" };
  }
}
