import { basename } from "node:path";
import { field, firstField, type Place, type Row } from "../../datasets/rows.js";
import { FIELDS, KNOWN_FIELDS } from "../../memento/traces/fields.js";
import type { Folder } from "../folders/folder.js";
import type { Summary, TableSpec } from "../table/table-spec.js";
import { textOf } from "./fields.js";
import type { FolderContents } from "./kind.js";

export function summariseAny(row: Row, { file }: Place): Summary {
  const turns = firstField(row, [...FIELDS.turns, "prompt"])?.value;
  const userTurn = Array.isArray(turns) ? turns.find((turn) => field(turn, "role") === "user") : undefined;
  const question = field(userTurn, "content") ?? firstField(row, FIELDS.problem)?.value;
  const title = question ?? Object.values(row).map(textOf).join(" · ");
  return { title: textOf(title), cells: { file: basename(file) } };
}

/** The fallback table for any data files. A row is shown as its raw fields. */
export function plainTable(name: string, label: string, files: string[]): TableSpec {
  return {
    name,
    label,
    noun: "row",
    titleLabel: "Text",
    view: "fields",
    shortcuts: [],
    columns: files.length > 1 ? [{ name: "file", label: "File", type: "category" }] : [],
    files,
    expected: KNOWN_FIELDS,
    summarise: { module: import.meta.url, run: summariseAny },
  };
}

export function open(folder: Folder): FolderContents {
  return { tables: async () => [plainTable("rows", "Rows", await folder.dataFiles({ allConfigsAndSplits: true }))] };
}
