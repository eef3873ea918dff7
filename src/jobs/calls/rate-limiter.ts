import { WaitQueue } from "../scheduling/wait-queue.js";

export interface RateLimits {
  /** The most requests in flight. */
  workers: number;
  /** Requests and tokens per minute. */
  rpm?: number;
  tpm?: number;
}

/** The longest pause that a server's Retry-After can impose. */
export const MAX_PAUSE_MS = 120_000;

/**
 * Paces one model's requests. They are spread evenly, since providers enforce per-minute rates over seconds. Concurrency
 * halves on a 429, and grows back slowly with each success.
 */
export class RateLimiter {
  private readonly waiters: WaitQueue;
  private concurrency: number;
  private inFlight = 0;
  private unsavedReplies = 0;
  private nextRequestAt = 0;
  private nextTokensAt = 0;
  private pausedUntil = 0;
  private lastHalvedAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly rates: RateLimits,
    signal: AbortSignal,
  ) {
    this.concurrency = rates.workers;
    this.waiters = new WaitQueue(signal);
    signal.addEventListener("abort", () => clearTimeout(this.timer));
  }

  /** Waits until a request may be sent, and returns that time. Call `release` afterwards. */
  async acquire(tokens: number): Promise<number> {
    await this.waiters.wait(() => {
      if (this.inFlight >= Math.floor(this.concurrency) || this.unsavedReplies >= this.rates.workers) return false;
      const now = performance.now();
      const wait = Math.max(this.nextRequestAt, this.nextTokensAt, this.pausedUntil) - now;
      if (wait > 0) {
        clearTimeout(this.timer);
        this.timer = setTimeout(() => this.waiters.wake(), Math.ceil(wait));
        return false;
      }
      this.inFlight++;
      if (this.rates.rpm) this.nextRequestAt = now + 60_000 / this.rates.rpm;
      if (this.rates.tpm) this.nextTokensAt = now + (60_000 * tokens) / this.rates.tpm;
      return true;
    });
    return performance.now();
  }

  release(): void {
    this.inFlight--;
    this.waiters.wake();
  }

  /** Runs `save`. While too many replies wait to be saved, new requests wait too, so that a crash loses only a few. */
  async whileSaving<Result>(save: () => Promise<Result>): Promise<Result> {
    this.unsavedReplies++;
    try {
      return await save();
    } finally {
      this.unsavedReplies--;
      this.waiters.wake();
    }
  }

  /** `extraTokens` is what the call used beyond the amount given to `acquire`. */
  succeeded(extraTokens: number): void {
    this.concurrency = Math.min(this.rates.workers, this.concurrency + 1 / this.concurrency);
    if (this.rates.tpm && extraTokens > 0) {
      this.nextTokensAt = Math.max(this.nextTokensAt, performance.now()) + (60_000 * extraTokens) / this.rates.tpm;
    }
  }

  /** Reacts to a 429. Only a request sent after the last halving can cause another, so a burst of 429s counts once. */
  throttled(startedAt: number, pauseMs: number): void {
    if (startedAt >= this.lastHalvedAt) {
      this.concurrency = Math.max(1, Math.min(this.concurrency, this.inFlight) / 2);
      this.lastHalvedAt = performance.now();
    }
    this.pause(pauseMs);
  }

  /** Keeps waiting requests from being sent in the moment between a fatal error and the stop of the run. */
  haltAfterFatalError(): void {
    this.pausedUntil = performance.now() + 60_000;
  }

  pause(ms: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, performance.now() + Math.min(ms, MAX_PAUSE_MS));
  }
}
