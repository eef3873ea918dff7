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

/** Writes the rows for Python, and gives their number and hash, by which a changed input is noticed. */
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
  if (count === 0) throw nothingToTrainOn(ledger, "");
  return { count, hash: hash.digest("hex").slice(0, 12) };
}

/** Has Python measure each row with the model's own tokenizer. `lengths` are for each stage in turn. */
export async function measureRows(
  trainer: Trainer,
  { stages }: Recipe,
  ledger: RowLedger,
  { count, onProgress }: { count: number; onProgress?: (progress: Progress) => void },
): Promise<{ findings: TrainingFacts; lengths: number[][] }> {
  const lengths = stages.map((): number[] => []);
  const meter = new ProgressMeter();
  meter.rowRead(1, count);
  meter.inputEnded();
  let reportedAt: number | undefined;
  let findings: TrainingFacts | undefined;
  await trainer.runFunction("prepare", {}, (said) => {
    if (said.event === "model") {
      const { event, ...found } = said;
      findings = found;
    }
    if (said.event !== "row") return;
    if (said.fault) ledger.failed(said.id, said.place, said.fault);
    else ledger.written();
    // Python's start is no part of the rate.
    meter.rowDone({ cause: said.fault?.cause, restored: reportedAt === undefined });
    reportedAt ??= Date.now();
    if (Date.now() - reportedAt > 500) {
      reportedAt = Date.now();
      onProgress?.(meter.snapshot(null));
    }
    for (const [at, { name }] of stages.entries()) if (name in said.tokens) lengths[at].push(said.tokens[name]);
  });
  const empty = stages.find((_, at) => lengths[at].length === 0);
  if (empty) throw nothingToTrainOn(ledger, ` in stage ${empty.name}`);
  return { findings: findings as TrainingFacts, lengths };
}

function nothingToTrainOn({ counts }: RowLedger, where: string): RecapkitError {
  const causes = counts.failure_examples.map(
    (failure) =>
      `  ${counts.failed_by_cause[failure.cause]} ${failure.cause}, first at ${describePlace(failure)}: ${failure.message}`,
  );
  const skips = Object.entries(counts.skipped_by_reason).map(([reason, count]) => `  ${count} skipped as ${reason}`);
  const head = counts.rows.read === 0 ? "The input holds no rows." : `No row can be trained on${where}.`;
  return new RecapkitError("no_rows", [head, ...causes, ...skips].join("\n"));
}
