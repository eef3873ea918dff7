import { type Progress, ProgressMeter } from "../../jobs/output/progress.js";
import type { RowLedger } from "../../jobs/output/row-ledger.js";
import { countTokens } from "../../models/tokenizer.js";
import { type Fault, toRowFault } from "../../support/errors.js";
import { plural } from "../../support/text.js";
import type { Annotation, AnnotationRow } from "../annotations/read-annotations.js";
import { ROLLOUT_TOKENS, SAMPLING } from "../task/limits.js";
import { captionReferencesNotice, type ExampleContext, readExample } from "./read-example.js";
import type { Example, TrainingStage } from "./targets/target.js";
import type { TokenCost, TrainingFile } from "./training-file.js";

const ROWS_PER_PROGRESS_UPDATE = 500;
/** This is Qwen2.5-VL's figure. It is an upper bound for Qwen3-VL, whose tokens cover 32 by 32 pixels. */
const PIXELS_PER_TOKEN = 28 * 28;
const FRAMES_PER_PATCH = 2;
const MIN_FRAMES = 4;
/** The chat template's role and video markers. */
const TEMPLATE_TOKENS = 24;

interface Context extends ExampleContext {
  systemTokens: number;
  maxTokens: number;
}

/** `fits` lists the files, SFT or RL, that can take the row. It may fit one and still have a `fault` for the other. */
type Prepared =
  { skip: string } | { example: Example; fits: { training: TrainingStage; cost: TokenCost }[]; fault?: Fault };

/** Writes each row to the files that it fits, and counts it once as written, skipped or failed. */
export async function writeRows(
  annotations: AsyncIterable<Annotation>,
  settings: Omit<Context, "trainings" | "systemTokens">,
  { files, ledger }: { files: Map<TrainingStage, TrainingFile>; ledger: RowLedger },
  { onProgress, onNotice }: { onProgress?: (progress: Progress) => void; onNotice?: (message: string) => void },
): Promise<void> {
  const systemTokens = countTokens(settings.system) + TEMPLATE_TOKENS;
  const context = { ...settings, systemTokens, trainings: [...files.keys()] };
  const meter = new ProgressMeter();
  let captionReferences = 0;
  for await (const annotation of annotations) {
    const row = tryPrepareRow(annotation, context);
    const fault = "fault" in row ? row.fault : undefined;
    if ("fits" in row) for (const { training, cost } of row.fits) files.get(training)?.write(row.example, cost);
    if ("fits" in row && row.example.reference.caption && row.fits.some(({ training }) => training === "rl"))
      captionReferences++;
    if (fault) ledger.failed(annotation.id, annotation.place, fault);
    else if ("skip" in row) ledger.skipped(row.skip);
    else ledger.written();
    meter.rowRead(annotation.progress);
    meter.rowDone({ cause: fault?.cause });
    if (ledger.counts.rows.read % ROWS_PER_PROGRESS_UPDATE === 0) onProgress?.(meter.snapshot(null));
  }
  if (captionReferences > 0) onNotice?.(captionReferencesNotice(captionReferences));
}

function tryPrepareRow(annotation: Annotation, context: Context): Prepared | { fault: Fault } {
  try {
    return "fault" in annotation ? annotation : prepareRow(annotation, context);
  } catch (error) {
    return { fault: toRowFault(error) };
  }
}

/** Decides which files a row fits. Throws a `RowError` if it is unfit for all of them. */
function prepareRow(annotation: AnnotationRow, context: Context): Prepared {
  const candidate = readExample(annotation, context);
  if ("skip" in candidate) return candidate;
  const { example, seconds, wanted } = candidate;
  const video_tokens = videoTokens(seconds);
  const promptTokens = context.systemTokens + countTokens(example.user);
  const outcomes = wanted.map(({ training, fault }) => {
    const text_tokens = promptTokens + (training === "rl" ? ROLLOUT_TOKENS : countTokens(example.reply));
    const cost = { tokens: video_tokens + text_tokens, video_tokens, text_tokens };
    return { training, cost, fault: fault ?? lengthFault(training, cost, context.maxTokens) };
  });
  const fits = outcomes.filter(({ fault }) => !fault);
  const fault = outcomes.find((outcome) => outcome.fault)?.fault;
  const only = fits.map(({ training }) => `It is in the ${training.toUpperCase()} file only. `).join("");
  return { example, fits, fault: fault && { cause: fault.cause, message: only + fault.message } };
}

/** Qwen-VL's tokens for a clip at the largest frame size. With no length, it assumes the most frames. */
function videoTokens(seconds = Number.POSITIVE_INFINITY): number {
  const frames = Math.min(Math.max(seconds * SAMPLING.fps, MIN_FRAMES), SAMPLING.maxFrames);
  return Math.ceil(frames / FRAMES_PER_PATCH) * Math.floor(SAMPLING.maxPixels / PIXELS_PER_TOKEN);
}

function lengthFault(training: TrainingStage, cost: TokenCost, limit: number): Fault | undefined {
  if (cost.tokens <= limit) return undefined;
  const room = training === "rl" ? ` (${plural(ROLLOUT_TOKENS, "token")} of that is for the rollout)` : "";
  const parts = `${plural(cost.video_tokens, "video token")} and ${plural(cost.text_tokens, "text token")}${room}`;
  const message = `For ${training.toUpperCase()} it needs ${parts}, but --max-tokens is ${limit}. Raise that to ${cost.tokens}.`;
  return { cause: "too_long", message };
}
