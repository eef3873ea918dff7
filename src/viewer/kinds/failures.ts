import { basename } from "node:path";
import { describePlace, type Row } from "../../datasets/rows.js";
import { FAILURES_FILE, type RowFailure } from "../../runs/row-ledger.js";
import type { Folder } from "../folders/folder.js";
import type { Summary, TableSpec } from "../table/table-spec.js";

export function summariseFailure(row: Row): Summary {
  const failure = row as unknown as RowFailure;
  const cells = { cause: String(failure.cause), place: describePlace({ ...failure, file: basename(failure.file) }) };
  return { title: String(failure.message), search: cells.place, cells };
}

/** Those of the run in hand, where there is one. */
export function failuresTable(folder: Folder): TableSpec[] {
  const file = folder.staged(FAILURES_FILE) ?? folder.published(FAILURES_FILE);
  if (!file) return [];
  return [
    {
      ...{ name: "failures", label: "Failures", noun: "failure", titleLabel: "What went wrong", view: "fields" },
      columns: [
        { name: "cause", label: "Cause", type: "category" },
        { name: "place", label: "In the input", type: "text" },
      ],
      shortcuts: [],
      whenEmpty: "No row has failed.",
      files: [file],
      expected: ["cause", "message"],
      summarise: { module: import.meta.url, run: summariseFailure },
    },
  ];
}
