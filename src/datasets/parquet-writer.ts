import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { fileWriter, ParquetWriter } from "hyparquet-writer";
import { sum } from "../support/numbers.js";
import { type Columns, parquetSchema, parquetValue } from "./columns.js";
import type { Row } from "./rows.js";

/** Small groups keep memory low, here and in every reader. */
const GROUP_CHARS = 4 * 2 ** 20;
const SHARD_CHARS = 512 * 2 ** 20;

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
    this.groupChars += sum(Object.keys(this.columns).map((name) => charsIn(row[name])));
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
      renameSync(
        this.pathOf(index),
        join(this.folder, `${this.split}-${padded(index)}-of-${padded(this.shards)}.parquet`),
      );
    }
  }

  private flush(): void {
    this.shard ??= new ParquetWriter({
      writer: fileWriter(this.pathOf(this.shards++)),
      schema: parquetSchema(this.columns),
      statistics: false,
    });
    const columnData = Object.entries(this.columns).map(([name, type]) => ({
      name,
      data: this.group.map((row) => parquetValue(row[name], type)),
      encoding: "PLAIN" as const,
    }));
    this.shard.write({ columnData, rowGroupSize: Math.max(1, this.group.length) });
    this.shardChars += this.groupChars;
    this.group = [];
    this.groupChars = 0;
    if (this.shardChars < this.shardLimit) return;
    this.shard.finish();
    this.shard = undefined;
    this.shardChars = 0;
  }

  private pathOf(index: number): string {
    return join(this.folder, `${this.split}-${index}.partial`);
  }
}

function charsIn(value: unknown): number {
  if (typeof value === "string") return value.length;
  return Array.isArray(value) ? sum(value.map(charsIn)) : 8;
}
