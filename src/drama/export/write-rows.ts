import { type Progress, ProgressMeter } from "../../jobs/output/progress.js";
import type { RowLedger } from "../../jobs/output/row-ledger.js";
import { anyFaultOf, type Fault } from "../../support/errors.js";
import type { Annotation } from "../annotations/read-annotations.js";
import { type Context, type Prepared, prepareRow } from "./prepare-row.js";
import type { Training } from "./targets/target.js";
import type { TrainingFile } from "./training-file.js";

const ROWS_PER_REPORT = 500;

/** Puts each row in the files that take it, and accounts for it once. */
export async function writeRows(
  annotations: AsyncIterable<Annotation>,
  settings: Omit<Context, "trainings">,
  { files, ledger }: { files: Map<Training, TrainingFile>; ledger: RowLedger },
  onProgress?: (progress: Progress) => void,
): Promise<void> {
  const context = { ...settings, trainings: [...files.keys()] };
  const meter = new ProgressMeter();
  for await (const annotation of annotations) {
    const row = outcomeOf(annotation, context);
    const fault = "fault" in row ? row.fault : undefined;
    if ("fits" in row) for (const { training, cost } of row.fits) files.get(training)?.write(row.example, cost);
    if (fault) ledger.failed(annotation.id, annotation.place, fault);
    else if ("skip" in row) ledger.skipped(row.skip);
    else ledger.written();
    meter.rowRead(annotation.progress);
    meter.rowDone({ cause: fault?.cause });
    if (ledger.counts.rows.read % ROWS_PER_REPORT === 0) onProgress?.(meter.snapshot(null));
  }
}

function outcomeOf(annotation: Annotation, context: Context): Prepared | { fault: Fault } {
  try {
    return "fault" in annotation ? annotation : prepareRow(annotation, context);
  } catch (error) {
    return { fault: anyFaultOf(error) };
  }
}
