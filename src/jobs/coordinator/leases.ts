import pLimit, { type LimitFunction } from "p-limit";
import type { Budget, OpenCall } from "../cost/budget.js";
import type { Params } from "../queue/protocol.js";

interface Hold {
  granted: Promise<string | undefined>;
  release(): void;
}

/**
 * What workers hold while they call a model: money, and the sole right to a question. A hold lasts as long as its worker,
 * even if the unit goes to another, since the call is still being paid for.
 */
export class Holds {
  private readonly bySession = new Map<string, Map<number, Hold>>();
  private readonly askers = new Map<string, { turn: LimitFunction; users: number }>();

  constructor(private readonly budget: Budget) {}

  /** Rejects if `requireWanted` throws when the turn comes. */
  take(session: string, { hold: number, what }: Params<"hold">, requireWanted: () => void): Hold["granted"] {
    const holds = this.bySession.get(session) ?? new Map<number, Hold>();
    this.bySession.set(session, holds);
    const known = holds.get(number);
    if (known) return known.granted;
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const granted = new Promise<string | undefined>((grant, deny) => {
      const keepQuestion = async (): Promise<void> => {
        requireWanted();
        grant(undefined);
        await released;
      };
      const keepCall = async (call: OpenCall): Promise<void> => {
        grant(call.id);
        await released;
        call.close();
      };
      const kept =
        "key" in what
          ? this.soleAsker(what.key, keepQuestion)
          : this.budget.open(what.worst, requireWanted).then(keepCall);
      kept.catch(deny).finally(() => holds.delete(number));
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
