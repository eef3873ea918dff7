import type { Ask } from "../calls/question.js";
import type { Job, MapContext, RunReport } from "../job.js";
import { takingTurns } from "./event-loop.js";
import type { Limits } from "./map-in-order.js";
import { type Portable, Threads } from "./threads.js";

export type Mapping<Unit, Config, Result> = Pick<
  Job<Unit, Config, Result, RunReport>,
  "map" | "config" | "concurrency"
>;

/** Runs a job's `map` in this process: on threads, unless it waits for models or other programs. */
export class LocalMapper<Unit, Config, Result> {
  private readonly nextTurn = takingTurns();
  private readonly threads: Threads<[Unit, Config], Result>;

  /** `requests` is the most in flight, for a job that calls models. */
  constructor(
    private readonly job: Mapping<Unit, Config, Result>,
    private readonly size: { threads: number; requests: number | undefined },
  ) {
    // A job that runs on threads takes neither models nor a context.
    this.threads = new Threads(job.map as unknown as Portable<[Unit, Config], Result>, size.threads);
  }

  get limits(): Limits {
    const { concurrency } = this.job;
    const { requests } = this.size;
    if (concurrency) return { concurrency, window: 512 + concurrency * 4 };
    // Spare units keep every request slot busy while others parse or wait to retry.
    return requests ? { concurrency: Math.ceil(requests * 1.5), window: 512 + requests * 4 } : this.threads.limits;
  }

  async map(unit: Unit, ask: Ask | undefined, context: MapContext): Promise<Result> {
    const { map, config, concurrency } = this.job;
    if (!concurrency && !this.size.requests) return this.threads.run(unit, config);
    await this.nextTurn();
    return map.run(unit, config, ask, context);
  }

  close(): Promise<void> {
    return this.threads.close();
  }
}
