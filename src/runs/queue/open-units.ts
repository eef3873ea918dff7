import { RowError } from "../../support/errors.js";
import type { Params, Requests } from "./protocol.js";

/** All units in a worker's hands die with it. So a unit is blamed only for deaths while it ran alone. */
const DEATHS = { beforeAlone: 2, alone: 2 };

export interface Attempt {
  id: string;
  session: string;
  isAlone: boolean;
  /** Redis was lost meanwhile, which can take a unit from a healthy worker. */
  isExcused: boolean;
  /** Aborted when the attempt is over, which frees all that it holds. */
  over: AbortController;
}

interface OpenUnit {
  unit: unknown;
  attempt?: Attempt;
  deaths: { shared: number; alone: number };
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** The units that are queued or with workers. Each has one current attempt, and a newer one takes its place. */
export class OpenUnits {
  private readonly units = new Map<string, OpenUnit>();
  private readonly attempts = new Map<string, Attempt>();

  constructor(private readonly signals: { stop: AbortSignal; abandon: AbortSignal }) {
    const { stop, abandon } = signals;
    stop.addEventListener("abort", () => {
      for (const [id, { attempt }] of this.units) if (!attempt) this.take(id)?.reject(stop.reason);
    });
    abandon.addEventListener("abort", () => {
      for (const id of this.units.keys()) this.take(id)?.reject(stop.reason);
    });
  }

  get size(): number {
    return this.units.size;
  }

  list(): { id: string; unit: unknown }[] {
    return [...this.units].map(([id, { unit }]) => ({ id, unit }));
  }

  attempt(id: string): Attempt | undefined {
    return this.attempts.get(id);
  }

  add(id: string, unit: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.units.set(id, { unit, resolve, reject, deaths: { shared: 0, alone: 0 } });
    });
  }

  begin({ unit: id, attempt, isAlone }: Params<"begin">, session: string): ReturnType<Requests["begin"]> {
    if (this.attempts.has(attempt)) return "go";
    this.lose(id);
    const open = this.units.get(id);
    if (!open) return "drop";
    if (open.deaths.shared >= DEATHS.beforeAlone && !isAlone) return "alone";
    open.attempt = { id: attempt, session, isAlone, isExcused: false, over: new AbortController() };
    this.attempts.set(attempt, open.attempt);
    return "go";
  }

  /** An outcome is as good from an attempt that was replaced. */
  end({ unit: id, attempt, outcome }: Params<"end">): void {
    if (!outcome) {
      if (this.attempts.has(attempt)) this.release(id);
    } else if ("result" in outcome) this.take(id)?.resolve(outcome.result);
    else this.take(id)?.reject(new RowError(outcome.fault.cause, outcome.fault.message));
  }

  loseAttempts(isLost: (session: string) => boolean): void {
    for (const [id, { attempt }] of this.units) if (attempt && isLost(attempt.session)) this.lose(id);
  }

  excuseAttempts(): void {
    for (const attempt of this.attempts.values()) attempt.isExcused = true;
  }

  private lose(id: string): void {
    const open = this.units.get(id);
    if (!open?.attempt) return;
    const { attempt, deaths } = open;
    if (!attempt.isExcused) deaths[attempt.isAlone ? "alone" : "shared"]++;
    if (deaths.alone < DEATHS.alone) {
      this.release(id);
      return;
    }
    const cause = `${deaths.shared + deaths.alone} workers died or hung with this row, the last ${deaths.alone} with no other in hand.`;
    const remedy = "See their logs, and give them more memory or a longer --worker-timeout.";
    this.take(id)?.reject(new RowError("kills_workers", `${cause} ${remedy}`));
  }

  /** Ends a unit's attempt. It waits for another, unless the run is stopping. */
  private release(id: string): void {
    const { stop } = this.signals;
    if (stop.aborted) this.take(id)?.reject(stop.reason);
    else this.endAttempt(this.units.get(id));
  }

  private take(id: string): OpenUnit | undefined {
    const open = this.units.get(id);
    this.units.delete(id);
    this.endAttempt(open);
    return open;
  }

  private endAttempt(open: OpenUnit | undefined): void {
    if (!open?.attempt) return;
    this.attempts.delete(open.attempt.id);
    open.attempt.over.abort("over");
    open.attempt = undefined;
  }
}
