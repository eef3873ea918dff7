import { createHash } from "node:crypto";
import { JsonlWriter } from "../datasets/jsonl-writer.js";
import { describePlace } from "../datasets/rows.js";
import { type Progress, ProgressMeter } from "../jobs/output/progress.js";
import type { RowLedger } from "../jobs/output/row-ledger.js";
import { RecapkitError } from "../support/errors.js";
import type { Recipe } from "./recipe.js";
import type { TrainingFacts } from "./report.js";
import type { Trainer } from "./trainer.js";

export const ROWS_FILE = "rows.jsonl";

/** Writes the rows to a file for Python. Returns their count and hash, by which a resume detects a changed input. */
export async function writeRows(
  recipe: Recipe,
  ledger: RowLedger,
  file: string,
): Promise<{ count: number; hash: string }> {
  const writer = new JsonlWriter(file);
  const hash = createHash("sha256");
  let count = 0;
  try {
    for await (const row of recipe.rows(ledger)) {
      const { id, place, ...content } = row;
      writer.write(row);
      hash.update(JSON.stringify(content));
      count++;
    }
  } finally {
    writer.close();
  }
  if (count === 0) throw noRowsError(ledger, "");
  return { count, hash: hash.digest("hex").slice(0, 12) };
}

/** Has Python tokenize each row with the model's own tokenizer. Returns one array of row lengths for each stage. */
export async function measureRows(
  trainer: Trainer,
  { stages }: Recipe,
  ledger: RowLedger,
  { count, onProgress }: { count: number; onProgress?: (progress: Progress) => void },
): Promise<{ facts: TrainingFacts; lengths: number[][] }> {
  const lengths = stages.map((): number[] => []);
  const meter = new ProgressMeter();
  meter.rowRead(1, count);
  meter.inputEnded();
  let reportedAt: number | undefined;
  let facts: TrainingFacts | undefined;
  await trainer.runFunction("prepare", {}, (update) => {
    if (update.event === "model") {
      const { event, ...modelFacts } = update;
      facts = modelFacts;
    }
    if (update.event !== "row") return;
    if (update.fault) ledger.failed(update.id, update.place, update.fault);
    else ledger.written();
    // `restored` leaves the first row out of the rate, since its time includes Python's start-up.
    meter.rowDone({ cause: update.fault?.cause, restored: reportedAt === undefined });
    reportedAt ??= Date.now();
    if (Date.now() - reportedAt > 500) {
      reportedAt = Date.now();
      onProgress?.(meter.snapshot(null));
    }
    for (const [at, { name }] of stages.entries()) if (name in update.tokens) lengths[at].push(update.tokens[name]);
  });
  const empty = stages.find((_, at) => lengths[at].length === 0);
  if (empty) throw noRowsError(ledger, ` in stage ${empty.name}`);
  return { facts: facts as TrainingFacts, lengths };
}

function noRowsError({ counts }: RowLedger, where: string): RecapkitError {
  const causes = counts.failure_examples.map(
    (failure) =>
      `  ${counts.failed_by_cause[failure.cause]} ${failure.cause}, first at ${describePlace(failure)}: ${failure.message}`,
  );
  const skips = Object.entries(counts.skipped_by_reason).map(([reason, count]) => `  ${count} skipped as ${reason}`);
  const headline = counts.rows.read === 0 ? "The input holds no rows." : `No row can be trained on${where}.`;
  return new RecapkitError("no_rows", [headline, ...causes, ...skips].join("\n"));
}
