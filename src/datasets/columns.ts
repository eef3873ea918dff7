import type { ParquetWriter } from "hyparquet-writer";
import type { Row } from "./rows.js";

type SchemaElement = ParquetWriter["schema"][number];
type Scalar = "string" | "int64" | "float64";
export type ColumnType = Scalar | { list: ColumnType } | { struct: Columns };

/** A table's column types. They are declared, so that a shard of nulls has the same schema as the others. */
export interface Columns {
  [name: string]: ColumnType;
}

const PARQUET_TYPES: Record<Scalar, Partial<SchemaElement>> = {
  string: { type: "BYTE_ARRAY", converted_type: "UTF8" },
  int64: { type: "INT64" },
  float64: { type: "DOUBLE" },
};

/** Parquet's flattened schema tree for these columns. */
export function parquetSchema(columns: Columns): SchemaElement[] {
  return group({ name: "schema" }, columns);
}

function group(head: SchemaElement, columns: Columns): SchemaElement[] {
  const entries = Object.entries(columns);
  return [{ ...head, num_children: entries.length }, ...entries.flatMap(([name, type]) => columnElements(name, type))];
}

function columnElements(name: string, type: ColumnType): SchemaElement[] {
  if (typeof type === "string") return [{ name, repetition_type: "OPTIONAL", ...PARQUET_TYPES[type] }];
  if ("struct" in type) return group({ name, repetition_type: "OPTIONAL" }, type.struct);
  return [
    { name, repetition_type: "OPTIONAL", converted_type: "LIST", num_children: 1 },
    { name: "list", repetition_type: "REPEATED", num_children: 1 },
    ...columnElements("element", type.list),
  ];
}

/** Converts a value to the form that hyparquet-writer takes for its column type. */
export function parquetValue(value: unknown, type: ColumnType): unknown {
  if (value === null || value === undefined) return null;
  if (typeof type === "string") return type === "int64" ? BigInt(value as number) : value;
  if ("list" in type) return (value as unknown[]).map((item) => parquetValue(item, type.list));
  return Object.fromEntries(
    Object.entries(type.struct).map(([name, inner]) => [name, parquetValue((value as Row)[name], inner)]),
  );
}

/** The `features` of a dataset card. `sequence` is the spelling that old and new `datasets` both read. */
export function cardFeatures(columns: Columns): object[] {
  return Object.entries(columns).map(([name, type]) => ({ name, ...feature(type) }));
}

function feature(type: ColumnType): object {
  if (typeof type === "string") return { dtype: type };
  if ("struct" in type) return { struct: cardFeatures(type.struct) };
  const { list } = type;
  if (typeof list === "string") return { sequence: list };
  // A `sequence` of structs would be read as a struct of lists.
  return "struct" in list ? { list: cardFeatures(list.struct) } : { sequence: feature(list) };
}
