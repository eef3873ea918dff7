import { RowError } from "../../support/errors.js";
import type { Params, Returned } from "../queue/protocol.js";

/**
 * A unit is one input row's work. Indexed by how many workers have died while running a unit, this gives the most units that
 * its next worker may run at once (undefined is no limit). A crash loses all of a worker's units, so a suspect is isolated
 * step by step, and fails only after it has killed workers that ran nothing else.
 */
const MAX_CONCURRENT_BY_DEATHS = [undefined, undefined, 16, 1, 1];

/** One worker's try at one unit. `session` identifies the worker. */
interface Attempt {
  id: string;
  session: string;
  /** True if Redis went down during the attempt. That can take a unit from a healthy worker, so it counts as no death. */
  isExcused: boolean;
}

interface PendingUnit {
  unit: unknown;
  attempt?: Attempt;
  deaths: number;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** The units that are queued or being mapped. Each has at most one current attempt, which a newer attempt replaces. */
export class PendingUnits {
  private readonly units = new Map<string, PendingUnit>();
  private readonly attempts = new Map<string, Attempt>();

  constructor(private readonly signals: { stop: AbortSignal; abandon: AbortSignal }) {
    const { stop, abandon } = signals;
    stop.addEventListener("abort", () => {
      for (const [id, { attempt }] of this.units) if (!attempt) this.remove(id)?.reject(stop.reason);
    });
    abandon.addEventListener("abort", () => {
      for (const id of this.units.keys()) this.remove(id)?.reject(stop.reason);
    });
  }

  get size(): number {
    return this.units.size;
  }

  list(): { id: string; unit: unknown }[] {
    return [...this.units].map(([id, { unit }]) => ({ id, unit }));
  }

  requireCurrent(attempt: string): void {
    if (!this.attempts.has(attempt)) throw new Error("The attempt is over.");
  }

  /** Resolves with the result that a worker sends. */
  add(id: string, unit: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.units.set(id, { unit, resolve, reject, deaths: 0 });
    });
  }

  /**
   * Answers a worker that wants to start a unit: "go", "drop" if it is no longer pending, or the limit to ask again with.
   */
  begin({ unit: id, attempt, maxConcurrent }: Params<"begin">, session: string): Returned<"begin"> {
    if (this.attempts.has(attempt)) return "go";
    // If BullMQ handed the unit out again, its earlier attempt has stalled.
    this.failAttempt(id);
    const pending = this.units.get(id);
    if (!pending) return "drop";
    const required = MAX_CONCURRENT_BY_DEATHS[pending.deaths];
    if (required !== maxConcurrent) return { maxConcurrent: required };
    pending.attempt = { id: attempt, session, isExcused: false };
    this.attempts.set(attempt, pending.attempt);
    return "go";
  }

  /** A result or fault is accepted even from an attempt that has been replaced. */
  end({ unit: id, attempt, outcome }: Params<"end">): void {
    if (!outcome) {
      if (this.attempts.has(attempt)) this.release(id);
    } else if ("result" in outcome) this.remove(id)?.resolve(outcome.result);
    else this.remove(id)?.reject(new RowError(outcome.fault.cause, outcome.fault.message));
  }

  failAttempts(isGone: (session: string) => boolean): void {
    for (const [id, { attempt }] of this.units) if (attempt && isGone(attempt.session)) this.failAttempt(id);
  }

  excuseAttempts(): void {
    for (const attempt of this.attempts.values()) attempt.isExcused = true;
  }

  private failAttempt(id: string): void {
    const pending = this.units.get(id);
    if (!pending?.attempt) return;
    if (!pending.attempt.isExcused) pending.deaths++;
    if (pending.deaths < MAX_CONCURRENT_BY_DEATHS.length) {
      this.release(id);
      return;
    }
    const cause = `${pending.deaths} workers died or hung with this row, the last two with no other in hand.`;
    const remedy = "See their logs, and give them more memory or a longer --worker-timeout.";
    this.remove(id)?.reject(new RowError("kills_workers", `${cause} ${remedy}`));
  }

  /** Ends the unit's attempt. The unit waits for another, unless the run is stopping. */
  private release(id: string): void {
    const { stop } = this.signals;
    if (stop.aborted) this.remove(id)?.reject(stop.reason);
    else this.endAttempt(this.units.get(id));
  }

  private remove(id: string): PendingUnit | undefined {
    const pending = this.units.get(id);
    this.units.delete(id);
    this.endAttempt(pending);
    return pending;
  }

  private endAttempt(pending: PendingUnit | undefined): void {
    if (!pending?.attempt) return;
    this.attempts.delete(pending.attempt.id);
    pending.attempt = undefined;
  }
}
