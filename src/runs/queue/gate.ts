import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import { Waiters } from "../waiters.js";

/** Lets a worker's units run together, or one with no other beside it. */
export class Gate {
  private readonly waiters: Waiters;
  private readonly starts = pLimit(1);
  private running = 0;
  private isReserved = false;

  constructor(stop: AbortSignal) {
    this.waiters = new Waiters(stop);
  }

  async through<Result>(isAlone: boolean, work: () => Promise<Result>): Promise<Result> {
    await this.waiters.wait(() => {
      if (this.isReserved || (isAlone && this.running > 0)) return false;
      this.running++;
      this.isReserved = isAlone;
      return true;
    });
    try {
      return await work();
    } finally {
      this.running--;
      this.isReserved = false;
      this.waiters.wake();
    }
  }

  /** Hundreds of units that began in one turn of the event loop would silence the worker for long enough to seem dead. */
  nextTurn(): Promise<void> {
    return this.starts(() => setImmediate());
  }
}
