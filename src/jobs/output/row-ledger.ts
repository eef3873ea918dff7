import { join } from "node:path";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";
import type { Place } from "../../datasets/rows.js";
import type { Fault } from "../../support/errors.js";
import { count, type Tally } from "../../support/numbers.js";
import { shareable, shareableNames } from "../../support/shareable.js";

export const FAILURES_FILE = "failures.jsonl";
export const REPORT_FILE = "report.json";
/** The format version of `report.json` and the files that it describes. */
export const REPORT_VERSION = 1;

export interface RowFailure extends Place, Fault {
  id: string;
}

export interface RowCounts {
  /** `read` is always the sum of the other three. */
  rows: { read: number; written: number; skipped: number; failed: number };
  skipped_by_reason: Tally;
  failed_by_cause: Tally;
  /** The first failure of each cause. `failures.jsonl` has them all. */
  failure_examples: RowFailure[];
}

/** Returns a function that removes local paths from a failure before publishing. An id from the input is kept. */
export function shareableFailures(inputs: readonly string[]): (failure: RowFailure) => RowFailure {
  const names = shareableNames(inputs);
  return (failure) => {
    const { file } = failure;
    const name = names.get(file) ?? shareable(file);
    const hidePath = (text: string): string => text.replaceAll(file, () => name);
    const id = names.has(file) ? hidePath(failure.id) : shareable(failure.id);
    return { ...failure, id, file: name, message: shareable(hidePath(failure.message)) };
  };
}

/** Counts every row as written, skipped or failed, and writes `failures.jsonl`. */
export class RowLedger {
  readonly counts: RowCounts = {
    rows: { read: 0, written: 0, skipped: 0, failed: 0 },
    skipped_by_reason: {},
    failed_by_cause: {},
    failure_examples: [],
  };
  private readonly failures: JsonlWriter;
  private readonly toShareable: (failure: RowFailure) => RowFailure;

  constructor(folder: string, inputs: readonly string[]) {
    this.toShareable = shareableFailures(inputs);
    this.failures = new JsonlWriter(join(folder, FAILURES_FILE));
  }

  written(): void {
    this.add("written");
  }

  skipped(reason: string): void {
    this.add("skipped");
    count(this.counts.skipped_by_reason, reason);
  }

  failed(id: string, place: Place, fault: Fault): void {
    this.add("failed");
    const failure = { id, ...place, ...fault };
    if (!(fault.cause in this.counts.failed_by_cause)) this.counts.failure_examples.push(failure);
    count(this.counts.failed_by_cause, fault.cause);
    this.failures.write(this.toShareable(failure));
  }

  close(): void {
    this.failures.close();
  }

  private add(outcome: "written" | "skipped" | "failed"): void {
    this.counts.rows.read++;
    this.counts.rows[outcome]++;
  }
}
