import { basename } from "node:path";
import { describePlace, type Row } from "../../datasets/rows.js";
import type { RowFailure } from "../../jobs/output/row-ledger.js";
import type { Summary, TableSpec } from "../table/table-spec.js";

export function summariseFailure(row: Row): Summary {
  const failure = row as unknown as RowFailure;
  const cells = { cause: String(failure.cause), place: describePlace({ ...failure, file: basename(failure.file) }) };
  return { title: String(failure.message), search: cells.place, cells };
}

/** The table of a job's `failures.jsonl`, which every kind of folder gets. */
export function failuresTable(file: string): TableSpec {
  return {
    name: "failures",
    label: "Failures",
    noun: "failure",
    titleLabel: "What went wrong",
    view: "fields",
    columns: [
      { name: "cause", label: "Cause", type: "category" },
      { name: "place", label: "In the input", type: "text" },
    ],
    shortcuts: [],
    whenEmpty: "No row has failed.",
    files: [file],
    expected: ["cause", "message"],
    summarise: { module: import.meta.url, run: summariseFailure },
  };
}
