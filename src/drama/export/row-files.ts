import { appendFileSync, writeFileSync } from "node:fs";
import type { ParquetWriter } from "hyparquet-writer";
import type { Columns } from "../../datasets/columns.js";
import { JsonlWriter } from "../../datasets/jsonl-writer.js";
import { openParquet, writeRowGroup } from "../../datasets/parquet-writer.js";
import type { Row } from "../../datasets/rows.js";

export interface RowFile {
  write(row: Row): void;
  /** Safe to call twice. */
  close(): void;
}

/** Rows in a Parquet row group. A row has a few thousand characters, so a group is a few megabytes. */
const GROUP_ROWS = 500;

/** Opens a Parquet file if `columns` is given, and otherwise a JSONL or JSON file, by its extension. */
export function openRowFile(path: string, columns: Columns | undefined): RowFile {
  if (columns) return new ParquetFile(path, columns);
  return path.endsWith(".jsonl") ? new JsonlWriter(path) : new JsonListFile(path);
}

/** Writes one Parquet file, not shards, since a trainer is given one path. */
class ParquetFile implements RowFile {
  private writer: ParquetWriter | undefined;
  private readonly group: Row[] = [];

  constructor(
    path: string,
    private readonly columns: Columns,
  ) {
    this.writer = openParquet(path, columns);
  }

  write(row: Row): void {
    if (this.group.push(row) >= GROUP_ROWS) this.flush();
  }

  close(): void {
    if (this.group.length > 0) this.flush();
    this.writer?.finish();
    this.writer = undefined;
  }

  private flush(): void {
    if (this.writer) writeRowGroup(this.writer, this.columns, this.group.splice(0));
  }
}

class JsonListFile implements RowFile {
  private separator = "\n";
  private closed = false;

  constructor(private readonly path: string) {
    writeFileSync(path, "[");
  }

  write(row: Row): void {
    appendFileSync(this.path, this.separator + JSON.stringify(row));
    this.separator = ",\n";
  }

  close(): void {
    if (!this.closed) appendFileSync(this.path, "\n]\n");
    this.closed = true;
  }
}
