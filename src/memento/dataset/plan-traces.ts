import { readRows } from "../../datasets/read-rows.js";
import { describePlace } from "../../datasets/rows.js";
import type { Source } from "../../datasets/source.js";
import type { PlannedRow } from "../../jobs/job.js";
import { RecapkitError } from "../../support/errors.js";
import { KNOWN_FIELDS } from "../traces/fields.js";
import { NO_TRACE } from "../traces/find-outputs.js";
import { readTraces } from "../traces/read-traces.js";
import type { Trace } from "../traces/trace.js";
import type { BuildSettings } from "./options.js";

/** If this many rows at the start hold no trace, the job stops: the file is wrong or needs a field flag. */
const MAX_LEADING_MISSES = 200;

/** Reads the input and yields each trace as a unit of work, or as a skip or a fault. */
export async function* planTraces(
  sources: Source[],
  settings: BuildSettings,
  signal?: AbortSignal,
): AsyncGenerator<PlannedRow<Trace>> {
  const { problemField, responseField, thinkingField, answerField, idField, limit } = settings;
  const named = [problemField, responseField, thinkingField, answerField, idField].filter((name) => name !== undefined);
  let [rows, traces] = [0, 0];
  // Becomes undefined at the first row that holds a trace.
  let misses: string[] | undefined = [];

  const inputs = readRows(sources, { encoding: settings.encoding, expected: [...named, ...KNOWN_FIELDS], signal });
  reading: for await (const input of inputs) {
    for (const planned of readTraces(input, ++rows, settings)) {
      const isMiss = "fault" in planned && (planned.fault.cause === NO_TRACE || "fault" in input);
      if (isMiss) misses?.push(`${describePlace(planned.place)}: ${planned.fault.message}`);
      else misses = undefined;
      yield planned;
      if (++traces === limit || misses?.length === MAX_LEADING_MISSES) break reading;
    }
  }
  if (misses) throw new RecapkitError(NO_TRACE, misses[0] ?? `${settings.input.join(", ")} holds no rows.`);
}
