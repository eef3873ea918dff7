import { ProgressMeter } from "../../jobs/output/progress.js";
import type { RowLedger } from "../../jobs/output/row-ledger.js";
import { mapInOrder } from "../../jobs/scheduling/map-in-order.js";
import { type Fault, faultOf } from "../../support/errors.js";
import type { TrainSettings } from "../../training/options.js";
import type { TrainingRow } from "../../training/recipe.js";
import type { Annotation } from "../annotations/read-annotations.js";
import { type ExampleContext, readExample } from "../export/read-example.js";
import { referenceFields } from "../export/targets/target.js";
import type { FrameStore } from "./frame-store.js";

type Context = ExampleContext & { frames: FrameStore };
type Outcome = { skip: string } | { fault: Fault } | { fields: object };

/** A clip's rows stand together, so it takes many rows to keep several decoders busy. */
const IN_HAND = { concurrency: 128, window: 1024 };

/** The rows for `prepare.py`, in order. One that only some stages can take carries its fault along. */
export async function* readTrainingRows(
  annotations: AsyncIterable<Annotation>,
  context: Context,
  ledger: RowLedger,
  { onProgress }: Pick<TrainSettings, "onProgress">,
): AsyncGenerator<TrainingRow> {
  const meter = new ProgressMeter();
  const read = async (annotation: Annotation): Promise<[Annotation, Outcome]> => [
    annotation,
    await outcomeOf(annotation, context).catch((error) => ({ fault: faultOf(error) })),
  ];
  for await (const [annotation, outcome] of mapInOrder(annotations, read, IN_HAND)) {
    const { id, place } = annotation;
    if ("skip" in outcome) ledger.skipped(outcome.skip);
    else if ("fault" in outcome) ledger.failed(id, place, outcome.fault);
    else yield { id, place, ...outcome.fields };
    meter.rowRead(annotation.progress);
    meter.rowDone({ cause: "fault" in outcome ? outcome.fault.cause : undefined });
    onProgress?.(meter.snapshot(null));
  }
}

async function outcomeOf(annotation: Annotation, context: Context): Promise<Outcome> {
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
    clip: await context.frames.clipAt(example.clip),
    system,
    user,
    ...(stages.includes("sft") && { reply }),
    ...(stages.includes("rl") && { reference: referenceFields(example) }),
  };
  return { fields };
}
