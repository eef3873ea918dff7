import { Waiters } from "../scheduling/waiters.js";

/** Lets a worker's units run together, except that some may have only so many beside them. */
export class Gate {
  private readonly waiters: Waiters;
  /** Those of the running units that have one. */
  private readonly crowds: number[] = [];
  private running = 0;

  constructor(stop: AbortSignal) {
    this.waiters = new Waiters(stop);
  }

  /** `crowd` is the most units that may run while this one does, itself included. */
  async through<Result>(crowd: number | undefined, work: () => Promise<Result>): Promise<Result> {
    await this.waiters.wait(() => {
      if (this.running >= Math.min(crowd ?? Number.POSITIVE_INFINITY, ...this.crowds)) return false;
      this.running++;
      if (crowd) this.crowds.push(crowd);
      return true;
    });
    try {
      return await work();
    } finally {
      this.running--;
      if (crowd) this.crowds.splice(this.crowds.indexOf(crowd), 1);
      this.waiters.wake();
    }
  }
}
