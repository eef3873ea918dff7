import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { fileWriter, ParquetWriter } from "hyparquet-writer";
import { sum } from "../support/numbers.js";
import { type Columns, parquetSchema, parquetValue } from "./columns.js";
import { withChecksums } from "./parquet/add-checksums.js";
import type { Row } from "./rows.js";

/** Small row groups keep memory low, both here and in every reader. */
const GROUP_CHARS = 4 * 2 ** 20;
const SHARD_CHARS = 512 * 2 ** 20;

export function openParquet(path: string, columns: Columns): ParquetWriter {
  return new ParquetWriter({ writer: fileWriter(path), schema: parquetSchema(columns), statistics: false });
}

export function writeRowGroup(writer: ParquetWriter, columns: Columns, rows: readonly Row[]): void {
  const columnData = Object.entries(columns).map(([name, type]) => ({
    name,
    data: rows.map((row) => parquetValue(row[name], type)),
    encoding: "PLAIN" as const,
  }));
  withChecksums(writer, () => writer.write({ columnData, rowGroupSize: Math.max(1, rows.length) }));
}

/** Writes a split as `train-00000-of-0000N.parquet` files. */
export class ParquetShards {
  private group: Row[] = [];
  private groupChars = 0;
  private shard: ParquetWriter | undefined;
  private shardChars = 0;
  private shards = 0;
  private closed = false;

  constructor(
    private readonly folder: string,
    private readonly columns: Columns,
    private readonly shardLimit = SHARD_CHARS,
    private readonly split = "train",
  ) {
    mkdirSync(folder, { recursive: true });
  }

  write(row: Row): void {
    this.group.push(row);
    this.groupChars += sum(Object.keys(this.columns).map((name) => countChars(row[name])));
    if (this.groupChars >= Math.min(GROUP_CHARS, this.shardLimit)) this.flush();
  }

  /** Safe to call twice. */
  close(): void {
    if (this.closed) return;
    this.closed = true;
    if (this.group.length > 0 || this.shards === 0) this.flush();
    this.shard?.finish();
    const padded = (value: number): string => String(value).padStart(5, "0");
    for (let index = 0; index < this.shards; index++) {
      const name = `${this.split}-${padded(index)}-of-${padded(this.shards)}.parquet`;
      renameSync(this.partialPath(index), join(this.folder, name));
    }
  }

  private flush(): void {
    this.shard ??= openParquet(this.partialPath(this.shards++), this.columns);
    writeRowGroup(this.shard, this.columns, this.group);
    this.shardChars += this.groupChars;
    this.group = [];
    this.groupChars = 0;
    if (this.shardChars < this.shardLimit) return;
    this.shard.finish();
    this.shard = undefined;
    this.shardChars = 0;
  }

  private partialPath(index: number): string {
    return join(this.folder, `${this.split}-${index}.partial`);
  }
}

function countChars(value: unknown): number {
  if (typeof value === "string") return value.length;
  return Array.isArray(value) ? sum(value.map(countChars)) : 8;
}
