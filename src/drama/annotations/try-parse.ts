import type { Row } from "../../datasets/rows.js";
import { type Fault, rowFaultOrThrow } from "../../support/errors.js";

/** Applies a field parser to a row. If it throws a `RowError`, the fault is added to `faults` and undefined returned. */
export function tryParse<Part>(parse: (row: Row) => Part, row: Row, faults: Fault[] = []): Part | undefined {
  try {
    return parse(row);
  } catch (error) {
    faults.push(rowFaultOrThrow(error));
    return undefined;
  }
}
