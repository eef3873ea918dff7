import { closeSync, openSync, readSync } from "node:fs";
import { parquetRowAt, parquetRowCount } from "../../datasets/parquet-records.js";
import type { Place, Row } from "../../datasets/rows.js";
import { messageOf, RecapkitError } from "../../support/errors.js";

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

function throwUnreadable(file: string): (error: unknown) => never {
  return (error) => {
    throw new RecapkitError("unreadable_file", `${file}: cannot be read (${messageOf(error)}).`);
  };
}

export function rowAt({ file, row }: Place): Promise<Row> {
  return parquetRowAt(file, row - 1).catch(throwUnreadable(file));
}

/** Reads a row by its number from a sequence of Parquet files, without needing the index. */
export class ParquetRows {
  private readonly counts: number[] = [];

  constructor(private readonly files: readonly string[]) {}

  async at(number: number): Promise<{ row: Row; place: Place } | undefined> {
    let row = number;
    for (const [at, file] of this.files.entries()) {
      this.counts[at] ??= await parquetRowCount(file).catch(throwUnreadable(file));
      if (row <= this.counts[at]) return { row: await rowAt({ file, row }), place: { file, row } };
      row -= this.counts[at];
    }
    return undefined;
  }
}
