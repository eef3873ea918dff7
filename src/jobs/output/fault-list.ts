import type { Place } from "../../datasets/rows.js";
import type { Fault } from "../../support/errors.js";
import { count, type Tally } from "../../support/numbers.js";
import type { RowFailure } from "./row-ledger.js";

/** Counts all faults and lists the first ones, for the report of a command that writes no `failures.jsonl`. */
export class FaultList {
  count = 0;
  readonly byCause: Tally = {};
  readonly listed: RowFailure[] = [];

  constructor(private readonly maxListed = 1000) {}

  add({ id, place, fault }: { id: string; place: Place; fault: Fault }): void {
    this.count++;
    count(this.byCause, fault.cause);
    if (this.listed.length < this.maxListed) this.listed.push({ id, ...place, ...fault });
  }
}
