import type { Row } from "../../datasets/rows.js";
import { faultOf } from "../../support/errors.js";

/** Applies a field parser to a row. Returns undefined if it throws a `RowError`, and rethrows any other error. */
export function ifUsable<Part>(read: (row: Row) => Part, row: Row): Part | undefined {
  try {
    return read(row);
  } catch (error) {
    faultOf(error);
    return undefined;
  }
}
