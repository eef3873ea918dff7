import { Waiters } from "./waiters.js";

export const COST_LIMIT = Symbol("cost limit");

/**
 * Keeps a folder's spending within `--max-cost`. A call starts only if its worst case fits. A unit starts only if
 * its likely cost fits too, so that the last of the money finishes rows and does not begin many.
 */
export class Budget {
  private readonly held = { units: { count: 0, cost: 0 }, calls: { count: 0, cost: 0 } };
  private readonly waiters: Record<"units" | "calls", Waiters>;

  constructor(
    private readonly limit: number,
    private readonly spent: () => number,
    private readonly stop: AbortController,
  ) {
    this.waiters = { units: new Waiters(stop.signal), calls: new Waiters(stop.signal) };
  }

  /** Sets an amount aside while `work` runs. Where a call cannot fit even alone, the run is stopped. */
  async holding<T>(kind: "units" | "calls", cost: number, work: () => Promise<T>): Promise<T> {
    const held = this.held[kind];
    await this.waiters[kind].wait(() => {
      const fits = this.spent() + held.cost + cost <= this.limit;
      if (!fits && held.count > 0) return false;
      // A lone unit may try: its replies may be stored already.
      if (!fits && kind === "calls") {
        this.stop.abort(COST_LIMIT);
        return false;
      }
      held.count++;
      held.cost += cost;
      return true;
    });
    try {
      return await work();
    } finally {
      held.count--;
      held.cost -= cost;
      this.waiters[kind].wake();
    }
  }
}
