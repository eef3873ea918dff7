import { RowError } from "../../support/errors.js";
import type { Params, Requests } from "../queue/protocol.js";

/**
 * All units in a worker's hands die with it. So with each death a unit runs in a smaller crowd, and it is blamed only after
 * dying alone.
 */
const CROWD_BY_DEATHS = [undefined, undefined, 16, 1, 1];

interface Attempt {
  id: string;
  session: string;
  /** Redis was lost meanwhile, which can take a unit from a healthy worker. */
  isExcused: boolean;
}

interface OpenUnit {
  unit: unknown;
  attempt?: Attempt;
  deaths: number;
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

  isCurrent(attempt: string): boolean {
    return this.attempts.has(attempt);
  }

  add(id: string, unit: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.units.set(id, { unit, resolve, reject, deaths: 0 });
    });
  }

  begin({ unit: id, attempt, crowd }: Params<"begin">, session: string): ReturnType<Requests["begin"]> {
    if (this.attempts.has(attempt)) return "go";
    this.lose(id);
    const open = this.units.get(id);
    if (!open) return "drop";
    const most = CROWD_BY_DEATHS[open.deaths];
    if (most !== crowd) return { crowd: most };
    open.attempt = { id: attempt, session, isExcused: false };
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
    if (!open.attempt.isExcused) open.deaths++;
    if (open.deaths < CROWD_BY_DEATHS.length) {
      this.release(id);
      return;
    }
    const cause = `${open.deaths} workers died or hung with this row, the last two with no other in hand.`;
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
    open.attempt = undefined;
  }
}
