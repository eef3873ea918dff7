import { type Progress, ProgressMeter } from "../../runs/progress.js";
import type { RowLedger } from "../../runs/row-ledger.js";
import { anyFaultOf, type Fault } from "../../support/errors.js";
import { CLIP_FIELDS, textIn } from "../annotations/clip.js";
import type { Annotation } from "../annotations/read-annotations.js";
import { type Context, type Prepared, prepareRow } from "./prepare-row.js";
import type { Training } from "./targets/target.js";
import type { TrainingFile } from "./training-file.js";

const ROWS_PER_REPORT = 500;

/** Puts each row in the files that take it, and accounts for it once. Gives the exported clips that are in another split too. */
export async function writeRows(
  annotations: AsyncIterable<Annotation>,
  settings: Omit<Context, "trainings">,
  { files, ledger }: { files: Map<Training, TrainingFile>; ledger: RowLedger },
  onProgress?: (progress: Progress) => void,
): Promise<string[]> {
  const context = { ...settings, trainings: [...files.keys()] };
  const meter = new ProgressMeter();
  const [exported, elsewhere] = [new Set<string>(), new Set<string | undefined>()];
  for await (const annotation of annotations) {
    const row = outcomeOf(annotation, context);
    const fault = "fault" in row ? row.fault : undefined;
    if ("fits" in row) for (const { training, cost } of row.fits) files.get(training)?.write(row.example, cost);
    if ("fits" in row) exported.add(row.example.reference.videoId);
    if ("row" in annotation && annotation.split !== context.split)
      elsewhere.add(textIn(annotation.row, CLIP_FIELDS.id));
    if (fault) ledger.failed(annotation.id, annotation.place, fault);
    else if ("skip" in row) ledger.skipped(row.skip);
    else ledger.written();
    meter.rowRead(annotation.progress);
    meter.rowDone({ cause: fault?.cause });
    if (ledger.counts.rows.read % ROWS_PER_REPORT === 0) onProgress?.(meter.snapshot(null));
  }
  return [...exported].filter((id) => elsewhere.has(id));
}

function outcomeOf(annotation: Annotation, context: Context): Prepared | { fault: Fault } {
  try {
    return "fault" in annotation ? annotation : prepareRow(annotation, context);
  } catch (error) {
    return { fault: anyFaultOf(error) };
  }
}
