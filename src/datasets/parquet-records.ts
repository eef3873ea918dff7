import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { type FileMetaData, parquetMetadataAsync, type RowGroup } from "hyparquet";
import { RecapkitError } from "../support/errors.js";
import { sum } from "../support/numbers.js";
import { asyncBuffer, CheckedRowGroup } from "./parquet/checked-row-group.js";
import type { ParsedRecord, Row } from "./rows.js";
import { MAX_DEPTH, sanitizeJson } from "./sanitize-json.js";

/** Without a page index a row group is decoded whole, so its size determines the memory used. */
const MAX_GROUP_BYTES = 2n ** 31n;
const SLICE_BYTES = 2 ** 23;

/** Streams the rows of a Parquet file. A row group with a page index is read in slices, to keep memory low. */
export async function* parquetRecords(path: string, onProgress: (share: number) => void): AsyncGenerator<ParsedRecord> {
  const { metadata, open, close } = await openParquetFile(path);
  try {
    const times = timeColumns(metadata);
    let done = 0;
    for (const group of metadata.row_groups.filter(({ num_rows }) => num_rows > 0)) {
      const [rows, checked] = [Number(group.num_rows), open(group)];
      const slices = checked.canReadRowRanges ? Math.max(1, Math.ceil(Number(group.total_byte_size) / SLICE_BYTES)) : 1;
      const step = Math.ceil(rows / slices);
      for (let start = 0; start < rows; start += step) {
        // Yields to the event loop, so that Ctrl-C is handled.
        await setImmediate();
        for (const row of await checked.rows(start, Math.min(rows, start + step))) {
          onProgress(++done / Number(metadata.num_rows));
          yield { row: normalizeRow(row, times) };
        }
      }
    }
  } finally {
    close();
  }
}

/** Reads one row, counted from 0. It decodes only that row's pages if there is a page index, or else its row group. */
export async function parquetRowAt(path: string, index: number): Promise<Row> {
  const { metadata, open, close } = await openParquetFile(path);
  try {
    let at = index;
    for (const group of metadata.row_groups) {
      if (at < group.num_rows) return normalizeRow((await open(group).rows(at, at + 1))[0], timeColumns(metadata));
      at -= Number(group.num_rows);
    }
    throw new Error(`it has no row ${index + 1}`);
  } finally {
    close();
  }
}

export async function parquetRowCount(path: string): Promise<number> {
  const { metadata, close } = await openParquetFile(path);
  close();
  return sum(metadata.row_groups.map(({ num_rows }) => Number(num_rows)));
}

function normalizeRow(row: Row, times: [name: string, perMs: number][]): Row {
  if (!sanitizeJson(row)) throw new RecapkitError("too_large", `has a row nested more than ${MAX_DEPTH} levels deep.`);
  for (const [name, perMs] of times)
    if (row[name] !== null && row[name] !== undefined) row[name] = new Date(Number(row[name]) / perMs);
  return row;
}

/** Finds the time-of-day columns and their ticks per millisecond. Raw tick counts would be mistaken for seconds. */
function timeColumns({ schema }: FileMetaData): [name: string, perMs: number][] {
  const counts: Record<string, number> = { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 };
  return schema.flatMap(({ name, logical_type: type, converted_type: legacyType }) => {
    const unit = type?.type === "TIME" ? type.unit : /^TIME_(.+)/.exec(legacyType ?? "")?.[1];
    return unit ? [[name, counts[unit]]] : [];
  });
}

async function openParquetFile(path: string) {
  const descriptor = openSync(path, "r");
  const close = (): void => closeSync(descriptor);
  try {
    const byteLength = fstatSync(descriptor).size;
    const read = (start: number, end: number): Uint8Array => {
      if (!(start >= 0 && start <= end && end <= byteLength)) throw new Error("it points outside itself");
      const bytes = new Uint8Array(end - start);
      for (let filled = 0; filled < bytes.length; ) {
        const length = readSync(descriptor, bytes, filled, Math.min(bytes.length - filled, 2 ** 30), start + filled);
        if (length === 0) throw new Error("it shrank while it was read");
        filled += length;
      }
      return bytes;
    };
    const metadata = await parquetMetadataAsync(
      asyncBuffer(byteLength, async (start, end) => read(start, end).buffer as ArrayBuffer),
    );
    checkFooter(metadata);
    const open = (group: RowGroup): CheckedRowGroup => new CheckedRowGroup(metadata, group, { byteLength, read });
    return { metadata, open, close };
  } catch (error) {
    close();
    throw error;
  }
}

function checkFooter({ row_groups: groups, num_rows: total, schema }: FileMetaData): void {
  if (groups.some((group) => group.total_byte_size > MAX_GROUP_BYTES)) {
    const remedy = "Write it again with smaller ones: pyarrow.parquet.write_table(..., row_group_size=1000).";
    throw new RecapkitError("too_large", `has a row group of over 2 GB. ${remedy}`);
  }
  const leaves = schema.slice(1).filter(({ num_children }) => !num_children).length;
  const isComplete = ({ num_rows: rows, columns }: RowGroup): boolean =>
    Number(rows) === 0 ||
    (rows > 0 &&
      leaves > 0 &&
      new Set(columns.map(({ meta_data: column }) => column?.path_in_schema.join("\0"))).size === leaves &&
      columns.every(({ meta_data: column }) => column && column.num_values >= rows));
  // Early Rust writers left the total at 0.
  const totalMatches = Number(total) === 0 || Number(total) === sum(groups.map(({ num_rows }) => Number(num_rows)));
  if (!totalMatches || !groups.every(isComplete)) throw new Error("its footer does not add up");
}
