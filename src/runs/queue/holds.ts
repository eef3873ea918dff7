import pLimit, { type LimitFunction } from "p-limit";
import type { Budget } from "../budget.js";
import type { Params } from "./protocol.js";

interface Hold {
  granted: Promise<void>;
  release(): void;
}

/**
 * What workers hold while they call a model: money, and the sole right to a question. A hold lasts as long as its worker,
 * even if the unit goes to another, since the call is still being paid for.
 */
export class Holds {
  private readonly bySession = new Map<string, Map<number, Hold>>();
  private readonly askers = new Map<string, { turn: LimitFunction; users: number }>();

  constructor(private readonly budget: Budget | undefined) {}

  /** Rejects if `requireWanted` throws when the turn comes. */
  take(session: string, { hold: number, what }: Params<"hold">, requireWanted: () => void): Promise<void> {
    const holds = this.bySession.get(session) ?? new Map<number, Hold>();
    this.bySession.set(session, holds);
    const known = holds.get(number);
    if (known) return known.granted;
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const granted = new Promise<void>((grant, deny) => {
      const keep = async (): Promise<void> => {
        requireWanted();
        grant();
        await released;
      };
      const kept = "key" in what ? this.soleAsker(what.key, keep) : this.budget?.holding("calls", what.cost, keep);
      kept?.catch(deny).finally(() => holds.delete(number));
    });
    holds.set(number, { granted, release });
    return granted;
  }

  release(session: string, number: number): void {
    this.bySession.get(session)?.get(number)?.release();
  }

  releaseAll(isGone: (session: string) => boolean): void {
    for (const [session, holds] of this.bySession) {
      if (!isGone(session)) continue;
      for (const { release } of holds.values()) release();
      this.bySession.delete(session);
    }
  }

  private async soleAsker(key: string, work: () => Promise<void>): Promise<void> {
    const entry = this.askers.get(key) ?? { turn: pLimit(1), users: 0 };
    this.askers.set(key, entry);
    entry.users++;
    try {
      await entry.turn(work);
    } finally {
      if (--entry.users === 0) this.askers.delete(key);
    }
  }
}
