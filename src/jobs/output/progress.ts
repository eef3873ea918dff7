import { count, round, type Tally } from "../../support/numbers.js";

export interface Progress {
  /** Rows dealt with, failed ones included. */
  done: number;
  failed: number;
  failed_by_cause: Tally;
  /** Estimated from the bytes read until the input ends. Null for a pipe. */
  total: number | null;
  total_is_exact: boolean;
  /** Of rows worked on in this run, not of those restored from an earlier one. */
  rows_per_second: number;
  seconds_left: number | null;
  /** Of all runs in the folder. Null where a model has no known price. */
  cost_usd: number | null;
  /** Only with a queue: the workers that are on the job. */
  workers?: number;
  /** Only while batches are out: the requests of this round, and how many of them the provider has done. */
  batch?: { round: number; requests: number; done: number };
  /** Only in training, where `done`, `total` and the rate count the steps of this stage. */
  training?: { stage: string; loss: number | null; reward: number | null };
}

export class ProgressMeter {
  /** Set by whatever runs the units. */
  readonly details: Pick<Progress, "workers" | "batch"> = {};
  private readonly failures: Tally = {};
  private startedAt = performance.now();
  private read = 0;
  private share = 0;
  private hasEnded = false;
  private done = 0;
  private failed = 0;
  private worked = 0;

  constructor(private readonly limit = Number.POSITIVE_INFINITY) {}

  get hasRows(): boolean {
    return this.read > 0;
  }

  /** `share` is how much of the input has been read. */
  rowRead(share: number, rows = 1): void {
    this.read += rows;
    this.share = share;
  }

  /** Leaves the time so far out of the rate. */
  restartClock(): void {
    this.startedAt = performance.now();
  }

  inputEnded(): void {
    this.share = 1;
    this.hasEnded = true;
  }

  rowDone({ cause, restored = false }: { cause?: string; restored?: boolean } = {}): void {
    this.done++;
    if (!restored) this.worked++;
    else if (this.worked === this.failed) this.startedAt = performance.now();
    if (cause === undefined) return;
    this.failed++;
    count(this.failures, cause);
  }

  snapshot(cost: number | null): Progress {
    const estimate = Math.min(
      this.limit,
      this.share > 0 ? Math.round(this.read / this.share) : Number.POSITIVE_INFINITY,
    );
    const total = Number.isFinite(estimate) ? Math.max(estimate, this.read) : null;
    const rate = this.worked / Math.max(0.001, (performance.now() - this.startedAt) / 1000);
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
