import type { Place } from "../../datasets/rows.js";
import type { Fault } from "../../support/errors.js";
import { count, type Tally } from "../../support/numbers.js";
import type { RowFailure } from "./row-ledger.js";

/** For the report of a command that writes no file of failures: all are counted, and the first are listed. */
export class FaultList {
  count = 0;
  readonly byCause: Tally = {};
  readonly listed: RowFailure[] = [];

  constructor(private readonly mostListed = 1000) {}

  add({ id, place, fault }: { id: string; place: Place; fault: Fault }): void {
    this.count++;
    count(this.byCause, fault.cause);
    if (this.listed.length < this.mostListed) this.listed.push({ id, ...place, ...fault });
  }
}
