import { closeSync, openSync, readSync } from "node:fs";
import { asyncBufferFromFile, parquetMetadataAsync } from "hyparquet";
import { parquetRowAt } from "../../datasets/parquet-records.js";
import type { Place, Row } from "../../datasets/rows.js";

export function isParquet(path: string): boolean {
  const head = Buffer.alloc(4);
  const descriptor = openSync(path, "r");
  try {
    readSync(descriptor, head, 0, 4, 0);
  } finally {
    closeSync(descriptor);
  }
  return head.toString("latin1") === "PAR1";
}

/** Opens any row of a run of Parquet files by its number, with no index. */
export class ParquetRows {
  private readonly counts: number[] = [];

  constructor(private readonly files: readonly string[]) {}

  async at(number: number): Promise<{ row: Row; place: Place } | undefined> {
    let row = number;
    for (const [at, file] of this.files.entries()) {
      this.counts[at] ??= Number((await parquetMetadataAsync(await asyncBufferFromFile(file))).num_rows);
      if (row <= this.counts[at]) return { row: await parquetRowAt(file, row - 1), place: { file, row } };
      row -= this.counts[at];
    }
    return undefined;
  }
}
