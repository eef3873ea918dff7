import pLimit, { type LimitFunction } from "p-limit";
import type { Budget, OpenCall } from "../cost/budget.js";
import type { Params } from "../queue/protocol.js";

interface Lease {
  /** Resolves when the lease is granted, with the id of the open call if it is a budget reservation. */
  granted: Promise<string | undefined>;
  release(): void;
}

/**
 * The cache-key locks and budget reservations that workers hold while they call a model. A lease lasts until it is released
 * or its worker is gone, even if the unit moves to another worker, because the call is still being paid for.
 */
export class Leases {
  /** Leases by session, which identifies one worker in one run, and then by the number that the worker gave the lease. */
  private readonly bySession = new Map<string, Map<number, Lease>>();
  private readonly keyLocks = new Map<string, { serially: LimitFunction; users: number }>();

  constructor(private readonly budget: Budget) {}

  /** A repeated request gets the same lease. `requireNeeded` may throw to cancel a lease that had to wait. */
  acquire(session: string, { lease: id, target }: Params<"acquireLease">, requireNeeded: () => void): Lease["granted"] {
    const leases = this.bySession.get(session) ?? new Map<number, Lease>();
    this.bySession.set(session, leases);
    const existing = leases.get(id);
    if (existing) return existing.granted;
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const granted = new Promise<string | undefined>((grant, deny) => {
      const holdUntilReleased = async (call?: OpenCall): Promise<void> => {
        grant(call?.id);
        await released;
        call?.close();
      };
      const held =
        "key" in target
          ? this.withKeyLock(target.key, requireNeeded, holdUntilReleased)
          : this.budget.open(target.worstCase, requireNeeded).then(holdUntilReleased);
      held.catch(deny).finally(() => leases.delete(id));
    });
    leases.set(id, { granted, release });
    return granted;
  }

  release(session: string, id: number): void {
    this.bySession.get(session)?.get(id)?.release();
  }

  releaseAll(isGone: (session: string) => boolean): void {
    for (const [session, leases] of this.bySession) {
      if (!isGone(session)) continue;
      for (const { release } of leases.values()) release();
      this.bySession.delete(session);
    }
  }

  private async withKeyLock(key: string, requireNeeded: () => void, work: () => Promise<void>): Promise<void> {
    const lock = this.keyLocks.get(key) ?? { serially: pLimit(1), users: 0 };
    this.keyLocks.set(key, lock);
    lock.users++;
    try {
      await lock.serially(() => {
        requireNeeded();
        return work();
      });
    } finally {
      if (--lock.users === 0) this.keyLocks.delete(key);
    }
  }
}
