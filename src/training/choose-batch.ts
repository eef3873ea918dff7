/** The default batch is halved until a stage has this many steps, or until it is `SMALLEST_BATCH`. */
export const WANTED_STEPS = 100;
const SMALLEST_BATCH = 8;

/**
 * The default batch: the paper's where that leaves enough steps, and else a smaller one. That is rounded up until
 * `canShare` says that the processes can share it evenly.
 */
export function chooseBatch(
  paperBatch: number,
  { rows, epochs }: { rows: number; epochs: number },
  canShare: (batch: number) => boolean,
): number {
  let batch = paperBatch;
  while (batch > SMALLEST_BATCH && (epochs * rows) / batch < WANTED_STEPS) batch = Math.ceil(batch / 2);
  batch = Math.min(batch, rows);
  while (batch < paperBatch && !canShare(batch)) batch++;
  return batch;
}
