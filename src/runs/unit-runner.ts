import type { Pricing } from "../models/prices.js";
import { anyFaultOf, codeOf, type Fault, RecapkitError, RowError } from "../support/errors.js";
import { hashOf } from "../support/hash.js";
import { sum } from "../support/numbers.js";
import type { Budget } from "./budget.js";
import type { Job, MapContext, RunReport } from "./job.js";
import type { ModelSettings } from "./model-options.js";
import type { Ask } from "./question.js";
import type { Stopper } from "./stopper.js";
import type { Store } from "./store.js";
import { type Portable, Threads } from "./threads.js";

/** `undefined` is a unit that the run stopped before finishing. */
export type Outcome<Result> = { result: Result; restored: boolean } | { fault: Fault } | undefined;

interface Services {
  store: Store;
  stopper: Stopper;
  budget: Budget;
  price: Pricing;
  ask: Ask | undefined;
  context: MapContext;
}

/** Maps units on this machine, each once: a result is stored under the hash of its unit, and found there later. */
export class UnitRunner<Unit, Config, Result> {
  private readonly threads: Threads<[Unit, Config], Result>;

  constructor(
    private readonly job: Job<Unit, Config, Result, RunReport>,
    private readonly settings: ModelSettings & { threads: number },
    private readonly services: Services,
  ) {
    // A job that runs on threads takes neither models nor a context.
    const map = job.map as unknown as Portable<[Unit, Config], Result>;
    this.threads = new Threads(map, settings.threads);
  }

  get limits(): { concurrency: number; window: number } {
    const { workers } = this.settings;
    const { concurrency } = this.job;
    if (concurrency) return { concurrency, window: 512 + concurrency * 4 };
    // A few spare units keep every request slot busy while others parse or wait to retry.
    return this.callsModels
      ? { concurrency: Math.ceil(workers * 1.25), window: 512 + workers * 4 }
      : this.threads.limits;
  }

  private get callsModels(): boolean {
    return Boolean(this.services.ask ?? this.services.context.draw);
  }

  async run(unit: Unit): Promise<Outcome<Result>> {
    const { store, stopper } = this.services;
    const key = hashOf(unit);
    try {
      const stored = store.get<Result>("results", key);
      if (stored !== undefined && (this.job.stillStands?.(unit, stored) ?? true))
        return { result: stored, restored: true };
      const result = await this.map(unit);
      store.put("results", key, result);
      return { result, restored: false };
    } catch (error) {
      if (error instanceof RowError) return { fault: error.fault };
      if (
        error instanceof RecapkitError ||
        /^(?:SQLITE|ENOSPC|EDQUOT|EROFS)/.test(codeOf(error) ?? "") ||
        stopper.signals.stop.aborted
      ) {
        if (!stopper.signals.stop.aborted) stopper.stop(error);
        return undefined;
      }
      return { fault: anyFaultOf(error) };
    }
  }

  close(): Promise<void> {
    return this.threads.close();
  }

  private async map(unit: Unit): Promise<Result> {
    const { ask, budget, price, context } = this.services;
    const { map, config, concurrency } = this.job;
    if (!this.callsModels)
      return concurrency ? map.run(unit, config, undefined, context) : this.threads.run(unit, config);
    const calls = this.settings.maxCost === undefined ? [] : this.job.estimate(unit);
    const cost = sum(calls.map(({ model, usage }) => price(model, usage) ?? 0));
    // Twice the estimate, since units that all run over it would all be left unfinished.
    return budget.holding("units", 2 * cost, async () => map.run(unit, config, ask, context));
  }
}
