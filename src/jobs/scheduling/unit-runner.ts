import type { Pricing } from "../../models/prices.js";
import { anyFaultOf, codeOf, type Fault, isStorageFault, RecapkitError, RowError } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { sum } from "../../support/numbers.js";
import type { Job, RunReport } from "../job.js";
import type { Mapped, Store } from "../state/store.js";
import type { Limits } from "./map-in-order.js";
import type { Stopper } from "./stop-controller.js";

/** `undefined` is a unit that is left for later. */
export type Outcome<Result> = (Mapped<Result> & { restored: boolean }) | { fault: Fault } | undefined;

/** Where units are mapped: in this process, on workers, or from the replies of batches. */
export interface Mapper<Unit, Result> {
  limits: Limits;
  map(unit: Unit): Promise<Mapped<Result>>;
}

export interface Schedule<Unit, Result> extends Mapper<Unit, Result> {
  /** How many planned rows the money reaches, where that is settled beforehand. */
  most?: number;
  /** Called after the last row, while the run's status can still change. */
  end?(): void | Promise<void>;
}

/** The code of the error that leaves a unit for later, and lets the others go on. */
export const PARKED = "parked";

/** Whether an error is the machine's or the job's, and so would strike every unit. */
export function endsRun(error: unknown): boolean {
  return error instanceof RecapkitError || isStorageFault(error);
}

export function likelyCost<Unit>(job: Pick<AnyJob<Unit, never>, "estimate">, unit: Unit, price: Pricing): number {
  return sum(job.estimate(unit).map(({ model, usage }) => price(model, usage) ?? 0));
}

type AnyJob<Unit, Result> = Job<Unit, never, Result, RunReport>;

/** Maps each unit once: a result is stored under the hash of its unit, and found there later. */
export class UnitRunner<Unit, Result> {
  constructor(
    private readonly job: Pick<AnyJob<Unit, Result>, "isResultValid">,
    private readonly store: Store,
    private readonly stopper: Stopper,
  ) {}

  stored(unit: Unit, key = hashOf(unit)): Mapped<Result> | undefined {
    const mapped = this.store.result<Result>(key);
    return mapped && (this.job.isResultValid?.(unit, mapped.result) ?? true) ? mapped : undefined;
  }

  async run(unit: Unit, mapper: Mapper<Unit, Result>): Promise<Outcome<Result>> {
    const { store, stopper } = this;
    const key = hashOf(unit);
    try {
      const stored = this.stored(unit, key);
      if (stored) return { ...stored, restored: true };
      const mapped = await mapper.map(unit);
      store.putResult(key, mapped);
      return { ...mapped, restored: false };
    } catch (error) {
      if (error instanceof RowError) return { fault: error.fault };
      if (stopper.signals.stop.aborted || codeOf(error) === PARKED) return undefined;
      if (!endsRun(error)) return { fault: anyFaultOf(error) };
      stopper.stop(error);
      return undefined;
    }
  }
}
