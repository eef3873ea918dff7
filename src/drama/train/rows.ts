import { ProgressMeter } from "../../jobs/output/progress.js";
import type { RowLedger } from "../../jobs/output/row-ledger.js";
import { mapInOrder } from "../../jobs/scheduling/map-in-order.js";
import { type Fault, rowFaultOrThrow } from "../../support/errors.js";
import type { TrainSettings } from "../../training/options.js";
import type { TrainingRow } from "../../training/recipe.js";
import type { Annotation } from "../annotations/read-annotations.js";
import { captionReferencesNotice, type ExampleContext, readExample } from "../export/read-example.js";
import { referenceFields } from "../export/targets/target.js";
import type { FrameStore } from "./frame-store.js";

type Context = ExampleContext & { frames: FrameStore };
type PreparedRow = { skip: string } | { fault: Fault } | { fields: object; usesCaption: boolean };

/** A clip's rows are adjacent, so many rows must be in flight to keep several decoders busy. */
const READ_AHEAD = { concurrency: 128, window: 1024 };

/** Yields the rows for `prepare.py`, in order. `stages` is which of SFT and RL can use a row, `fault` why one cannot. */
export async function* readTrainingRows(
  annotations: AsyncIterable<Annotation>,
  context: Context,
  ledger: RowLedger,
  { onProgress, onNotice }: Pick<TrainSettings, "onProgress" | "onNotice">,
): AsyncGenerator<TrainingRow> {
  const meter = new ProgressMeter();
  let captionReferences = 0;
  const read = async (annotation: Annotation): Promise<[Annotation, PreparedRow]> => [
    annotation,
    await prepareRow(annotation, context).catch((error) => ({ fault: rowFaultOrThrow(error) })),
  ];
  for await (const [annotation, prepared] of mapInOrder(annotations, read, READ_AHEAD)) {
    const { id, place } = annotation;
    if ("skip" in prepared) ledger.skipped(prepared.skip);
    else if ("fault" in prepared) ledger.failed(id, place, prepared.fault);
    else yield { id, place, ...prepared.fields };
    if ("fields" in prepared && prepared.usesCaption) captionReferences++;
    meter.rowRead(annotation.progress);
    meter.rowDone({ cause: "fault" in prepared ? prepared.fault.cause : undefined });
    onProgress?.(meter.snapshot(null));
  }
  if (captionReferences > 0) onNotice?.(captionReferencesNotice(captionReferences));
}

async function prepareRow(annotation: Annotation, context: Context): Promise<PreparedRow> {
  if ("fault" in annotation) return annotation;
  const candidate = readExample(annotation, context);
  if ("skip" in candidate) return candidate;
  const { example, wanted } = candidate;
  const stages = wanted.filter(({ fault }) => !fault).map(({ training }) => training);
  const fault = wanted.find(({ fault }) => fault)?.fault;
  if (fault && stages.length === 0) return { fault };
  const { system, user, reply } = example;
  const fields = {
    stages,
    fault: fault ?? null,
    clip: await context.frames.load(example.clip),
    system,
    user,
    ...(stages.includes("sft") && { reply }),
    ...(stages.includes("rl") && { reference: referenceFields(example) }),
  };
  return { fields, usesCaption: stages.includes("rl") && Boolean(example.reference.caption) };
}
