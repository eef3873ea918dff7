import { count, round, type Tally } from "../../support/numbers.js";

export interface Progress {
  /** Rows finished, including failed ones. */
  done: number;
  failed: number;
  failed_by_cause: Tally;
  /** Estimated from the bytes read until the input ends. Null for a pipe. */
  total: number | null;
  total_is_exact: boolean;
  /** Counts only the rows mapped in this run, not those restored from an earlier one. */
  rows_per_second: number;
  seconds_left: number | null;
  /** The total over all runs in the folder. Null if a model has no known price. */
  cost_usd: number | null;
  /** The number of workers on the job. Present only with a queue. */
  workers?: number;
  /** This round's requests, and how many the provider has done. Present only while batches are pending. */
  batch?: { round: number; requests: number; done: number };
  /** Present only in training, where `done`, `total` and the rate count the steps of this stage. */
  training?: { stage: string; loss: number | null; reward: number | null; metrics?: Record<string, number> };
}

/** Counts rows as they are read and finished, and estimates the total, the rate and the time left. */
export class ProgressMeter {
  /** Extra fields that the scheduler sets. */
  readonly details: Pick<Progress, "workers" | "batch"> = {};
  private readonly failures: Tally = {};
  private startedAt = performance.now();
  private read = 0;
  private share = 0;
  private hasEnded = false;
  private done = 0;
  private failed = 0;
  private newlyDone = 0;

  constructor(private readonly limit = Number.POSITIVE_INFINITY) {}

  get hasRows(): boolean {
    return this.read > 0;
  }

  /** `share` is how much of the input has been read. */
  rowRead(share: number, rows = 1): void {
    this.read += rows;
    this.share = share;
  }

  /** Excludes the time so far from the rate. */
  restartClock(): void {
    this.startedAt = performance.now();
  }

  inputEnded(): void {
    this.share = 1;
    this.hasEnded = true;
  }

  rowDone({ cause, restored = false }: { cause?: string; restored?: boolean } = {}): void {
    this.done++;
    if (!restored) this.newlyDone++;
    // Until a row is newly mapped, the time spent on restoring rows is excluded from the rate.
    else if (this.newlyDone === this.failed) this.startedAt = performance.now();
    if (cause === undefined) return;
    this.failed++;
    count(this.failures, cause);
  }

  snapshot(cost: number | null): Progress {
    const extrapolated = this.share > 0 ? Math.round(this.read / this.share) : Number.POSITIVE_INFINITY;
    const estimate = Math.min(this.limit, extrapolated);
    const total = Number.isFinite(estimate) ? Math.max(estimate, this.read) : null;
    const rate = this.newlyDone / Math.max(0.001, (performance.now() - this.startedAt) / 1000);
    return {
      done: this.done,
      failed: this.failed,
      failed_by_cause: { ...this.failures },
      total,
      total_is_exact: this.hasEnded,
      rows_per_second: round(rate, 3),
      seconds_left:
        total !== null && rate > 0 && this.details.workers !== 0 ? Math.round((total - this.done) / rate) : null,
      cost_usd: cost,
      ...this.details,
    };
  }
}
