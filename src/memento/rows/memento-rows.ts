import type { inputOptions } from "../../datasets/input-options.js";
import { readRows } from "../../datasets/read-rows.js";
import type { Place, Row } from "../../datasets/rows.js";
import type { Source } from "../../datasets/source.js";
import { ProgressMeter } from "../../jobs/output/progress.js";
import { mapInOrder } from "../../jobs/scheduling/map-in-order.js";
import { type ExportedFunction, ThreadPool } from "../../jobs/scheduling/threads.js";
import { readReport } from "../../jobs/state/status.js";
import type { workOptions } from "../../jobs/work-options.js";
import { type Fault, RecapkitError, toRowFault } from "../../support/errors.js";
import type { SettingsOf } from "../../support/options/declare.js";
import { KNOWN_FIELDS } from "../traces/fields.js";
import { readRowId } from "../traces/read-traces.js";

export type MappedRow<Result> = { id: string; place: Place } & ({ result: Result } | { fault: Fault });

/** Runs a function over every row of a memento dataset, on worker threads. Yields results and faults in order. */
export async function* mapMementoRows<Extra extends unknown[], Result>(
  sources: Source[],
  settings: SettingsOf<typeof inputOptions & typeof workOptions>,
  task: ExportedFunction<[Row, ...Extra], Result>,
  extraArguments: (row: Row) => [...Extra],
): AsyncGenerator<MappedRow<Result>> {
  for (const input of settings.input) {
    const status = readReport(input)?.status ?? "finished";
    if (status !== "finished")
      settings.onNotice?.(`Warning: the build in ${input} stopped early, so it holds only part of its input.`);
  }
  const threads = new ThreadPool(task, settings.threads);
  const meter = new ProgressMeter();
  let ordinal = 0;
  let reportedAt = 0;
  const outcomes = mapInOrder(
    readRows(sources, { ...settings, expected: KNOWN_FIELDS }),
    async (input): Promise<MappedRow<Result>> => {
      const head = { id: readRowId(input, ++ordinal), place: input.place };
      meter.rowRead(input.progress);
      if ("fault" in input) return { ...head, fault: input.fault };
      return threads.run(input.row, ...extraArguments(input.row)).then(
        (result) => ({ ...head, result }),
        (error) => ({ ...head, fault: toRowFault(error) }),
      );
    },
    threads.limits,
  );
  try {
    for await (const outcome of outcomes) {
      meter.rowDone("fault" in outcome ? { cause: outcome.fault.cause } : {});
      if (Date.now() - reportedAt > 500) {
        reportedAt = Date.now();
        settings.onProgress?.(meter.snapshot(null));
      }
      yield outcome;
    }
  } finally {
    await threads.close();
  }
  if (ordinal === 0) throw new RecapkitError("no_rows", `${settings.input.join(", ")} holds no rows.`);
}
