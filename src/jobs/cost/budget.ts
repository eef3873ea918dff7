import { randomUUID } from "node:crypto";
import { Waiters } from "../scheduling/waiters.js";
import type { Store } from "../state/store.js";
import type { StageUsage } from "./usage.js";

export const COST_LIMIT = Symbol("cost limit");

/** Until a model has answered, its server may ignore the reply's limit or add to the prompt. So few calls go at once near the limit. */
const UNTRIED_MARGIN = 5;

/** A call that is counted at its worst case, until a record that names it gives its real cost. */
export interface OpenCall {
  id: string;
  /** With no such record, the call is lost, and its worst case stays. */
  close(): void;
}

/** What code that pays for a call needs of a budget. */
export interface CallBudget {
  /** Waits until the call's worst-case cost fits within the limit, and reserves that much. */
  open(worstCase: StageUsage): Promise<OpenCall>;
}

/**
 * Keeps a folder's spending within `--max-cost`. A call starts only if its worst case fits, and only once that is on the disk.
 * A unit starts only if its likely cost fits too, so that the last of the money finishes rows and does not begin many.
 */
export class Budget implements CallBudget {
  private readonly held = { units: { count: 0, cost: 0 }, calls: { count: 0, cost: 0 } };
  private readonly waiters: Record<"units" | "calls", Waiters>;

  /** With an infinite `limit`, calls are only counted. */
  constructor(
    private readonly limit: number,
    private readonly store: Store,
    private readonly stop: AbortController,
  ) {
    this.waiters = { units: new Waiters(stop.signal), calls: new Waiters(stop.signal) };
  }

  /** Sets a unit's cost aside while `work` runs. */
  async holding<T>(cost: number, work: () => Promise<T>): Promise<T> {
    const release = await this.hold("units", cost);
    try {
      return await work();
    } finally {
      release();
    }
  }

  /** Where the call cannot fit even alone, the run is stopped. `requireWanted` may throw when its turn comes. */
  async open(worst: StageUsage, requireWanted?: () => void): Promise<OpenCall> {
    const release = await this.hold("calls", worst.cost_usd ?? 0, () =>
      this.store.answered.has(worst.model) ? 1 : UNTRIED_MARGIN,
    );
    const id = randomUUID();
    try {
      requireWanted?.();
      await this.store.openCall(id, worst, { isDurable: Number.isFinite(this.limit) });
    } catch (error) {
      release();
      throw error;
    }
    const close = (): void => {
      try {
        this.store.loseOpenCalls(id);
      } finally {
        release();
      }
    };
    return { id, close };
  }

  private async hold(kind: "units" | "calls", cost: number, margin = (): number => 1): Promise<() => void> {
    const held = this.held[kind];
    await this.waiters[kind].wait(() => {
      const needed = (held.cost + cost) * (held.count > 0 ? margin() : 1);
      const fits = !Number.isFinite(this.limit) || this.store.spent() + needed <= this.limit;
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
    return () => {
      held.count--;
      held.cost -= cost;
      this.waiters[kind].wake();
    };
  }
}
