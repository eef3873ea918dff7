import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { CallBudget, OpenCall } from "../../jobs/cost/budget.js";
import type { StageUsage } from "../../jobs/cost/usage.js";
import { WaitQueue } from "../../jobs/scheduling/wait-queue.js";
import { tryLock } from "../../jobs/state/lock.js";
import { STATE_FOLDER } from "../../jobs/state/state-folder.js";
import type { StateStore } from "../../jobs/state/store.js";
import { RecapkitError } from "../../support/errors.js";

export const AT_COST_LIMIT = "cost_limit";

/** How often a waiting call checks whether other processes have freed some budget. */
const POLL_MS = 100;
/** SQL for the slot number that a call's id starts with. */
const SLOT_SQL = "CAST(id AS INTEGER)";

/**
 * Keeps all reward servers that share a cache folder within `--max-cost`, since a trainer may start one per process.
 * Before a call is sent, its worst-case cost is reserved in SQLite, in the same transaction that checks the limit.
 */
export class SharedBudget implements CallBudget {
  /** Each running server holds the file lock of one numbered slot, so that others can tell when it has died. */
  private readonly slot: number;
  private readonly stop = new AbortController();
  private readonly waiters = new WaitQueue(this.stop.signal);
  private readonly unlock: () => void;
  private readonly timer: NodeJS.Timeout;

  /** With an infinite `limit`, calls are only counted. */
  constructor(
    private readonly limit: number,
    private readonly store: StateStore,
    private readonly folder: string,
  ) {
    let slot = 0;
    let unlock = this.tryLockSlot(slot);
    while (!unlock) unlock = this.tryLockSlot(++slot);
    [this.slot, this.unlock] = [slot, unlock];
    this.releaseDeadSlots();
    this.timer = setInterval(() => this.waiters.wake(), POLL_MS).unref();
  }

  /** Reserves a call's worst-case cost. Waits if calls in flight may yet leave room, and throws if it can never fit. */
  async open(worstCase: StageUsage): Promise<OpenCall> {
    const id = `${this.slot} ${randomUUID()}`;
    let reserved: Promise<void> | undefined;
    await this.waiters.wait(() => {
      try {
        reserved = this.tryOpen(id, worstCase);
      } catch (error) {
        reserved = Promise.reject(error);
      }
      return reserved !== undefined;
    });
    await reserved;
    const close = (): void => {
      if (this.stop.signal.aborted) return;
      this.store.markCallsLost(id);
      this.waiters.wake();
    };
    return { id, close };
  }

  close(reason?: unknown): void {
    if (this.stop.signal.aborted) return;
    this.stop.abort(reason);
    clearInterval(this.timer);
    this.unlock();
  }

  /** Returns the write of the reservation, or undefined if the call must wait. */
  private tryOpen(id: string, worstCase: StageUsage): Promise<void> | undefined {
    const { store, limit } = this;
    const cost = worstCase.cost_usd ?? 0;
    const write = (): Promise<void> => store.openCall(id, worstCase, { isDurable: false });
    if (!Number.isFinite(limit) || cost === 0) return write();
    let written: Promise<void> | undefined;
    store.durableTransaction(() => {
      const spent = store.spent();
      if (spent + cost > limit) throw this.costLimitError(spent, cost);
      const open = store.db.value<number>("SELECT total(cost_usd) FROM open_calls WHERE NOT is_lost") ?? 0;
      if (spent + open + cost <= limit) written = write();
    });
    if (!written) this.releaseDeadSlots();
    return written;
  }

  private releaseDeadSlots(): void {
    const slots = this.store.db.all<{ slot: number }>(
      `SELECT DISTINCT ${SLOT_SQL} AS slot FROM open_calls WHERE NOT is_lost`,
    );
    for (const { slot } of slots) if (slot !== this.slot) this.tryLockSlot(slot)?.();
  }

  /**
   * Locks a slot if it is free. Its last holder has then died, so that server's open calls are marked lost: they count
   * at their worst-case cost for good.
   */
  private tryLockSlot(slot: number): (() => void) | undefined {
    const lockFolder = join(this.folder, STATE_FOLDER, "servers", String(slot));
    mkdirSync(lockFolder, { recursive: true });
    const unlock = tryLock(lockFolder, 0);
    if (unlock) this.store.db.run(`UPDATE open_calls SET is_lost = 1 WHERE NOT is_lost AND ${SLOT_SQL} = ?`, slot);
    return unlock;
  }

  private costLimitError(spent: number, cost: number): RecapkitError {
    const [has, needs] = [spent, cost].map((dollars) => `$${Number(dollars.toPrecision(4))}`);
    return new RecapkitError(
      AT_COST_LIMIT,
      `The cost limit of $${this.limit} is reached: ${has} is spent, and the next call could cost ${needs}. Start again with a higher --max-cost. The count and the paid replies are in ${this.folder}.`,
    );
  }
}
