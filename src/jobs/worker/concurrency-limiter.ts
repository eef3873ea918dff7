import { WaitQueue } from "../scheduling/wait-queue.js";

/** Limits how many units of work run at once on a worker. One suspected of crashes runs with fewer others, to isolate it. */
export class ConcurrencyLimiter {
  private readonly waiters: WaitQueue;
  /** The limits of the running units that have one. */
  private readonly limits: number[] = [];
  private running = 0;

  constructor(stop: AbortSignal) {
    this.waiters = new WaitQueue(stop);
  }

  /** `maxConcurrent` is the most units that may run while this one does, itself included. */
  async run<Result>(maxConcurrent: number | undefined, work: () => Promise<Result>): Promise<Result> {
    await this.waiters.wait(() => {
      if (this.running >= Math.min(maxConcurrent ?? Number.POSITIVE_INFINITY, ...this.limits)) return false;
      this.running++;
      if (maxConcurrent) this.limits.push(maxConcurrent);
      return true;
    });
    try {
      return await work();
    } finally {
      this.running--;
      if (maxConcurrent) this.limits.splice(this.limits.indexOf(maxConcurrent), 1);
      this.waiters.wake();
    }
  }
}
