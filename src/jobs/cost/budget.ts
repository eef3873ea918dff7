import { randomUUID } from "node:crypto";
import { COST_LIMIT, type RunControl } from "../scheduling/run-control.js";
import { WaitQueue } from "../scheduling/wait-queue.js";
import type { StateStore } from "../state/store.js";
import type { StageUsage } from "./usage.js";

/** Until a model has replied once, concurrent calls need this multiple of their worst-case cost, in case that is too low. */
const UNTRIED_MODEL_MARGIN = 5;

/** A call in flight. It counts at its worst-case cost until its real cost is recorded under this id. */
export interface OpenCall {
  id: string;
  /** Ends the call. If no cost was recorded, the call is "lost", and its worst case counts as spent. */
  close(): void;
}

/** What code that pays for a call needs of a budget. */
export interface CallBudget {
  /** Waits until the call's worst-case cost fits within the limit, and reserves that much. */
  open(worstCase: StageUsage): Promise<OpenCall>;
}

/**
 * Keeps an output folder's spending within `--max-cost`. A call starts only once its worst-case cost fits and is saved to
 * disk. A unit (one input row's work, often several calls) starts only if its estimated cost fits, so that the last of the
 * money finishes a few rows rather than starts many.
 */
export class Budget implements CallBudget {
  private readonly reserved = { units: { count: 0, cost: 0 }, calls: { count: 0, cost: 0 } };
  private readonly waiters: Record<"units" | "calls", WaitQueue>;

  /** With an infinite `limit`, calls are only counted. */
  constructor(
    private readonly limit: number,
    private readonly store: StateStore,
    private readonly control: RunControl,
  ) {
    this.waiters = { units: new WaitQueue(control.signals.stop), calls: new WaitQueue(control.signals.stop) };
  }

  /** Reserves a unit's estimated cost while `work` runs. */
  async reserveForUnit<T>(cost: number, work: () => Promise<T>): Promise<T> {
    const release = await this.reserve("units", cost);
    try {
      return await work();
    } finally {
      release();
    }
  }

  /** Stops the run if the call cannot fit even alone. `requireNeeded` may throw to cancel a call that had to wait. */
  async open(worstCase: StageUsage, requireNeeded?: () => void): Promise<OpenCall> {
    const release = await this.reserve("calls", worstCase.cost_usd ?? 0, () =>
      this.store.modelsWithUsage.has(worstCase.model) ? 1 : UNTRIED_MODEL_MARGIN,
    );
    const id = randomUUID();
    try {
      requireNeeded?.();
      await this.store.openCall(id, worstCase, { isDurable: Number.isFinite(this.limit) });
    } catch (error) {
      release();
      throw error;
    }
    const close = (): void => {
      try {
        this.store.markCallsLost(id);
      } finally {
        release();
      }
    };
    return { id, close };
  }

  private async reserve(kind: "units" | "calls", cost: number, margin = (): number => 1): Promise<() => void> {
    const reserved = this.reserved[kind];
    await this.waiters[kind].wait(() => {
      const needed = (reserved.cost + cost) * (reserved.count > 0 ? margin() : 1);
      const fits = !Number.isFinite(this.limit) || this.store.spent() + needed <= this.limit;
      if (!fits && reserved.count > 0) return false;
      // A unit with no others running may start even if it does not fit, since its replies may be cached.
      if (!fits && kind === "calls") {
        this.control.drain(COST_LIMIT);
        return false;
      }
      reserved.count++;
      reserved.cost += cost;
      return true;
    });
    return () => {
      reserved.count--;
      reserved.cost -= cost;
      this.waiters[kind].wake();
    };
  }
}
