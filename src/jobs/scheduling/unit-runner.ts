import type { Pricing } from "../../models/prices.js";
import { codeOf, type Fault, isStorageError, RecapkitError, RowError, toRowFault } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { sum } from "../../support/numbers.js";
import type { Job, RunReport } from "../job.js";
import type { StateStore, UnitResult } from "../state/store.js";
import type { ConcurrencyLimits } from "./map-in-order.js";
import type { RunControl } from "./run-control.js";

/** How a unit, one input row's work, ended. `restored` marks an earlier run's result. `undefined` means left for later. */
export type UnitOutcome<Result> = (UnitResult<Result> & { restored: boolean }) | { fault: Fault } | undefined;

/** Runs the job's `map` step on units: in this process, on workers, or from the replies of a Batch API. */
export interface Mapper<Unit, Result> {
  limits: ConcurrencyLimits;
  map(unit: Unit): Promise<UnitResult<Result>>;
}

export interface Schedule<Unit, Result> extends Mapper<Unit, Result> {
  /** How many planned rows the cost limit allows, if that is known in advance. */
  maxRows?: number;
  /** Called after the last row, while the run's status can still change. */
  end?(): void | Promise<void>;
}

/** The code of the error that defers a unit until a batch brings its reply. The other units go on. */
export const PARKED = "parked";

/**
 * Handles an error from `map`. Returns the fault if only this unit failed, or undefined if the unit is left for later,
 * as for `deferredCode`. An error that would hit every unit, such as a bad key or a full disk, stops the run.
 */
export function handleMapError(
  error: unknown,
  control: RunControl,
  deferredCode: string,
): { fault: Fault } | undefined {
  if (error instanceof RowError) return { fault: error.fault };
  if (control.isStopping || codeOf(error) === deferredCode) return undefined;
  if (!(error instanceof RecapkitError || isStorageError(error))) return { fault: toRowFault(error) };
  control.stop(error);
  return undefined;
}

export function estimateUnitCost<Unit>(job: Pick<AnyJob<Unit, never>, "estimate">, unit: Unit, price: Pricing): number {
  return sum(job.estimate(unit).map(({ model, usage }) => price(model, usage) ?? 0));
}

type AnyJob<Unit, Result> = Job<Unit, never, Result, RunReport>;

/** Maps each unit at most once over all runs, by storing its result under the hash of the unit. */
export class UnitRunner<Unit, Result> {
  constructor(
    private readonly job: Pick<AnyJob<Unit, Result>, "isResultValid">,
    private readonly store: StateStore,
    private readonly control: RunControl,
  ) {}

  findStored(unit: Unit, key = hashOf(unit)): UnitResult<Result> | undefined {
    const mapped = this.store.result<Result>(key);
    return mapped && (this.job.isResultValid?.(unit, mapped.result) ?? true) ? mapped : undefined;
  }

  async run(unit: Unit, mapper: Mapper<Unit, Result>): Promise<UnitOutcome<Result>> {
    const key = hashOf(unit);
    try {
      const stored = this.findStored(unit, key);
      if (stored) return { ...stored, restored: true };
      const mapped = await mapper.map(unit);
      this.store.putResult(key, mapped);
      return { ...mapped, restored: false };
    } catch (error) {
      return handleMapError(error, this.control, PARKED);
    }
  }
}
