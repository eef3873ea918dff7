import { type Fault, RecapkitError } from "../../support/errors.js";
import type { RunControl } from "./run-control.js";

/**
 * Stops a run after too many consecutive failures. Outcomes must be added in input order, not as they finish: on a rerun
 * only the failed rows are mapped again, so they finish back to back even if good rows lie between them.
 */
export class FailureStreak {
  private length = 0;
  private firstGroup: string | undefined;

  /** A limit of 0 never stops. */
  constructor(
    private readonly limit: number,
    private readonly control: Pick<RunControl, "stop">,
  ) {}

  /** A success, given as no `fault`, ends the streak. Failures in the `group` that began it count, but cannot stop the run. */
  add(fault: Fault | undefined, group?: string): void {
    this.length = fault ? this.length + 1 : 0;
    if (this.length === 1) this.firstGroup = group;
    if (!fault || this.limit === 0 || this.length < this.limit) return;
    if (group !== undefined && group === this.firstGroup) return;
    const remedy = "Fix the cause and run again, or go on regardless with --max-consecutive-failures 0.";
    const message = `${this.length} rows in a row failed, the last with ${fault.cause}: ${fault.message}\n${remedy}`;
    this.control.stop(new RecapkitError("too_many_failures", message));
  }
}
