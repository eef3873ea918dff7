import type { PlannedRow, RowRef } from "../job.js";
import type { ProgressMeter } from "../output/progress.js";
import type { RunControl } from "./run-control.js";

/** The output rows that a planned row stands for: those that it lists, or else itself. */
export function outputRows(planned: PlannedRow<unknown>): RowRef[] {
  return ("unit" in planned && planned.rows) || [planned];
}

/** Yields the job's rows until they end, `maxRows` is reached or the run stops. An error in reading them stops the run. */
export async function* readPlannedRows<Unit>(
  job: { plan(signal: AbortSignal): AsyncIterable<PlannedRow<Unit>> },
  control: RunControl,
  { meter, maxRows = Number.POSITIVE_INFINITY }: { meter?: ProgressMeter; maxRows?: number } = {},
): AsyncGenerator<PlannedRow<Unit>> {
  let count = 0;
  try {
    for await (const row of job.plan(control.signals.stop)) {
      if (control.isStopping || count++ >= maxRows) return;
      meter?.rowRead(row.progress, outputRows(row).length);
      yield row;
    }
    meter?.inputEnded();
  } catch (error) {
    if (!control.isStopping) control.stop(error);
  }
}
