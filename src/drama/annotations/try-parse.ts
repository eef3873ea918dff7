import type { Row } from "../../datasets/rows.js";
import { rowFaultOrThrow } from "../../support/errors.js";

/** Applies a field parser to a row. Returns undefined if it throws a `RowError`, and rethrows any other error. */
export function tryParse<Part>(read: (row: Row) => Part, row: Row): Part | undefined {
  try {
    return read(row);
  } catch (error) {
    rowFaultOrThrow(error);
    return undefined;
  }
}
