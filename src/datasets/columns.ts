import type { ParquetWriter } from "hyparquet-writer";

type SchemaElement = ParquetWriter["schema"][number];
type Scalar = "string" | "int64" | "float64";
export type ColumnType = Scalar | { list: ColumnType };

/** Declared up front, so that a shard of nulls and empty lists has the same schema as any other. */
export type Columns = Record<string, ColumnType>;

const PHYSICAL: Record<Scalar, Partial<SchemaElement>> = {
  string: { type: "BYTE_ARRAY", converted_type: "UTF8" },
  int64: { type: "INT64" },
  float64: { type: "DOUBLE" },
};

export function parquetSchema(columns: Columns): SchemaElement[] {
  const entries = Object.entries(columns);
  return [{ name: "schema", num_children: entries.length }, ...entries.flatMap(([name, type]) => elements(name, type))];
}

function elements(name: string, type: ColumnType): SchemaElement[] {
  if (typeof type === "string") return [{ name, repetition_type: "OPTIONAL", ...PHYSICAL[type] }];
  return [
    { name, repetition_type: "OPTIONAL", converted_type: "LIST", num_children: 1 },
    { name: "list", repetition_type: "REPEATED", num_children: 1 },
    ...elements("element", type.list),
  ];
}

export function parquetValue(value: unknown, type: ColumnType): unknown {
  if (value === null || value === undefined) return null;
  if (typeof type !== "string") return (value as unknown[]).map((item) => parquetValue(item, type.list));
  return type === "int64" ? BigInt(value as number) : value;
}

/** The `features` of a dataset card. `sequence` is the spelling that old and new `datasets` both read. */
export function cardFeatures(columns: Columns): object[] {
  const nested = (type: ColumnType): unknown => (typeof type === "string" ? type : { sequence: nested(type.list) });
  return Object.entries(columns).map(([name, type]) =>
    typeof type === "string" ? { name, dtype: type } : { name, sequence: nested(type.list) },
  );
}
