import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { OpenCall } from "../../jobs/cost/budget.js";
import type { StageUsage } from "../../jobs/cost/usage.js";
import { Waiters } from "../../jobs/scheduling/waiters.js";
import { tryLock } from "../../jobs/state/lock.js";
import { STATE_FOLDER } from "../../jobs/state/state-folder.js";
import type { Store } from "../../jobs/state/store.js";
import { RecapkitError } from "../../support/errors.js";

export const AT_COST_LIMIT = "cost_limit";

/** How soon a call that waits learns that another process's calls have ended. */
const POLL_MS = 100;
/** The number that a call's id begins with. */
const SEAT = "CAST(id AS INTEGER)";

/**
 * Keeps all the servers on one folder within `--max-cost`, since a trainer may start one in each of its processes.
 * A call starts only once its worst case is on the disk, in the transaction that found room for it.
 */
export class SharedBudget {
  /** Each live process holds one numbered lock, and its calls carry the number. */
  private readonly seat: number;
  private readonly stop = new AbortController();
  private readonly waiters = new Waiters(this.stop.signal);
  private readonly unlock: () => void;
  private readonly timer: NodeJS.Timeout;

  /** With an infinite `limit`, calls are only counted. */
  constructor(
    private readonly limit: number,
    private readonly store: Store,
    private readonly folder: string,
  ) {
    let seat = 0;
    let unlock = this.trySeat(seat);
    while (!unlock) unlock = this.trySeat(++seat);
    [this.seat, this.unlock] = [seat, unlock];
    this.loseCallsOfTheDead();
    this.timer = setInterval(() => this.waiters.wake(), POLL_MS).unref();
  }

  /** Waits while open calls may yet leave room, and throws where there is none without them. */
  async open(worst: StageUsage): Promise<OpenCall> {
    const id = `${this.seat} ${randomUUID()}`;
    let outcome: Promise<void> | undefined;
    await this.waiters.wait(() => {
      try {
        outcome = this.tryOpen(id, worst);
      } catch (error) {
        outcome = Promise.reject(error);
      }
      return outcome !== undefined;
    });
    await outcome;
    const close = (): void => {
      if (this.stop.signal.aborted) return;
      this.store.loseOpenCalls(id);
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

  private tryOpen(id: string, worst: StageUsage): Promise<void> | undefined {
    const { store, limit } = this;
    const cost = worst.cost_usd ?? 0;
    const write = (): Promise<void> => store.openCall(id, worst, { isDurable: false });
    if (!Number.isFinite(limit) || cost === 0) return write();
    let written: Promise<void> | undefined;
    store.durably(() => {
      const spent = store.spent();
      if (spent + cost > limit) throw this.refusal(spent, cost);
      const open = store.db.value<number>("SELECT total(cost_usd) FROM open_calls WHERE NOT is_lost") ?? 0;
      if (spent + open + cost <= limit) written = write();
    });
    if (!written) this.loseCallsOfTheDead();
    return written;
  }

  private loseCallsOfTheDead(): void {
    const seats = this.store.db.all<{ seat: number }>(
      `SELECT DISTINCT ${SEAT} AS seat FROM open_calls WHERE NOT is_lost`,
    );
    for (const { seat } of seats) if (seat !== this.seat) this.trySeat(seat)?.();
  }

  /** The system drops a lock when its process dies. The calls that it left open then stay at their worst case. */
  private trySeat(seat: number): (() => void) | undefined {
    const place = join(this.folder, STATE_FOLDER, "servers", String(seat));
    mkdirSync(place, { recursive: true });
    const unlock = tryLock(place, 0);
    if (unlock) this.store.db.run(`UPDATE open_calls SET is_lost = 1 WHERE NOT is_lost AND ${SEAT} = ?`, seat);
    return unlock;
  }

  private refusal(spent: number, cost: number): RecapkitError {
    const [has, needs] = [spent, cost].map((dollars) => `$${Number(dollars.toPrecision(4))}`);
    return new RecapkitError(
      AT_COST_LIMIT,
      `The cost limit of $${this.limit} is reached: ${has} is spent, and the next call could cost ${needs}. Start again with a higher --max-cost. The count and the paid replies are in ${this.folder}.`,
    );
  }
}
