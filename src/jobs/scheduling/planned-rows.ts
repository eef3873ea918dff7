import type { Planned, RowName } from "../job.js";
import type { ProgressMeter } from "../output/progress.js";
import type { Stopper } from "./stop-controller.js";

export function rowsIn(planned: Planned<unknown>): RowName[] {
  return ("unit" in planned && planned.rows) || [planned];
}

/** The job's rows until they end, `most` have come, or the run stops. An error in reading them stops the run. */
export async function* plannedRows<Unit>(
  job: { plan(signal: AbortSignal): AsyncIterable<Planned<Unit>> },
  stopper: Stopper,
  { meter, most = Number.POSITIVE_INFINITY }: { meter?: ProgressMeter; most?: number } = {},
): AsyncGenerator<Planned<Unit>> {
  let count = 0;
  try {
    for await (const row of job.plan(stopper.signals.stop)) {
      if (stopper.signals.stop.aborted || count++ >= most) return;
      meter?.rowRead(row.progress, rowsIn(row).length);
      yield row;
    }
    meter?.inputEnded();
  } catch (error) {
    if (!stopper.signals.stop.aborted) stopper.stop(error);
  }
}
