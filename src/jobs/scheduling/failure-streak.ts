import { type Fault, RecapkitError } from "../../support/errors.js";
import type { Stopper } from "./stop-controller.js";

/**
 * Stops a run that pays for failure after failure. It must be fed in input order: on a rerun the failed rows
 * finish back to back, though good ones stand between them.
 */
export class FailureStreak {
  private length = 0;
  private firstGroup: string | undefined;

  /** A limit of 0 never stops. */
  constructor(
    private readonly limit: number,
    private readonly stopper: Stopper,
  ) {}

  add(fault: Fault | undefined, group?: string): void {
    this.length = fault ? this.length + 1 : 0;
    if (this.length === 1) this.firstGroup = group;
    if (!fault || this.limit === 0 || this.length < this.limit) return;
    if (group !== undefined && group === this.firstGroup) return;
    const remedy = "Fix the cause and run again, or go on regardless with --max-consecutive-failures 0.";
    const message = `${this.length} rows in a row failed, the last with ${fault.cause}: ${fault.message}\n${remedy}`;
    this.stopper.stop(new RecapkitError("too_many_failures", message));
  }
}
