import { Waiters } from "../scheduling/waiters.js";

export interface Rates {
  /** The most requests in flight. */
  workers: number;
  /** Requests and tokens per minute. */
  rpm?: number;
  tpm?: number;
}

/** The longest that a server may hold all requests back before we ask again. */
export const MAX_PAUSE_MS = 120_000;

/**
 * Paces one model's requests. Rates are spread evenly, since providers enforce them over seconds and not minutes.
 * Concurrency halves on a 429 and creeps back with each success.
 */
export class Limiter {
  private readonly waiters: Waiters;
  private allowed: number;
  private inFlight = 0;
  private unsaved = 0;
  private nextRequestAt = 0;
  private nextTokensAt = 0;
  private pausedUntil = 0;
  private lastCutAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly rates: Rates,
    signal: AbortSignal,
  ) {
    this.allowed = rates.workers;
    this.waiters = new Waiters(signal);
    signal.addEventListener("abort", () => clearTimeout(this.timer));
  }

  /** Waits for a turn, and gives the time at which it came. Call `release` afterwards. */
  async acquire(tokens: number): Promise<number> {
    await this.waiters.wait(() => {
      if (this.inFlight >= Math.floor(this.allowed) || this.unsaved >= this.rates.workers) return false;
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

  /** Where replies come faster than they are saved, requests wait, so that a kill can lose only a few. */
  async saving<Result>(save: () => Promise<Result>): Promise<Result> {
    this.unsaved++;
    try {
      return await save();
    } finally {
      this.unsaved--;
      this.waiters.wake();
    }
  }

  /** `extraTokens` is what the call used beyond the amount given to `acquire`. */
  succeeded(extraTokens: number): void {
    this.allowed = Math.min(this.rates.workers, this.allowed + 1 / this.allowed);
    if (this.rates.tpm && extraTokens > 0) {
      this.nextTokensAt = Math.max(this.nextTokensAt, performance.now()) + (60_000 * extraTokens) / this.rates.tpm;
    }
  }

  /** A burst of 429s is one signal, so only a request that began after the last cut can cause another. */
  throttled(startedAt: number, pauseMs: number): void {
    if (startedAt >= this.lastCutAt) {
      this.allowed = Math.max(1, Math.min(this.allowed, this.inFlight) / 2);
      this.lastCutAt = performance.now();
    }
    this.pause(pauseMs);
  }

  /** After a fault that ends this process's work. */
  holdBack(): void {
    this.pausedUntil = performance.now() + 60_000;
  }

  pause(ms: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, performance.now() + Math.min(ms, MAX_PAUSE_MS));
  }
}
