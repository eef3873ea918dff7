import {
  type AsyncBuffer,
  asyncBufferFromFile,
  type FileMetaData,
  parquetMetadataAsync,
  parquetReadObjects,
  type RowGroup,
} from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { RecapkitError } from "../support/errors.js";
import type { Parsed, Row } from "./rows.js";
import { MAX_DEPTH, tamed } from "./tame-json.js";

/** With no page index a row group is decoded whole, so its size sets the memory used. */
const MAX_GROUP_BYTES = 2n ** 31n;
const SLICE_BYTES = 2 ** 23;

export async function* parquetRecords(path: string, onProgress: (share: number) => void): AsyncGenerator<Parsed> {
  const file = await openFile(path);
  const metadata = await parquetMetadataAsync(file);
  if (metadata.row_groups.some((group) => group.total_byte_size > MAX_GROUP_BYTES)) {
    const remedy = "Write it again with smaller ones: pyarrow.parquet.write_table(..., row_group_size=1000).";
    throw new RecapkitError("too_large", `has a row group of over 2 GB. ${remedy}`);
  }
  const isOverlong = ({ num_rows: rows, columns }: RowGroup): boolean =>
    columns.length === 0 || columns.some(({ meta_data: column }) => !(column && column.num_values >= rows));
  if (metadata.row_groups.some((group) => group.num_rows > 0 && isOverlong(group)))
    throw new Error("a row group has more rows than values");
  const times = timeColumns(metadata);
  let done = 0;
  for (const group of metadata.row_groups) {
    const [end, isIndexed] = [done + Number(group.num_rows), group.columns.every((one) => one.offset_index_offset)];
    const slices = isIndexed ? Math.ceil(Number(group.total_byte_size) / SLICE_BYTES) || 1 : 1;
    const step = Math.ceil(Number(group.num_rows) / slices);
    for (let rowStart = done; rowStart < end; rowStart += step) {
      const range = { rowStart, rowEnd: Math.min(end, rowStart + step), useOffsetIndex: slices > 1 };
      for (const row of await parquetReadObjects({ file, metadata, compressors, ...range })) {
        onProgress(++done / Number(metadata.num_rows));
        yield { row: withTimes(row, times) };
      }
    }
  }
}

/** One row, counted from 0. Only its pages are read where the file has a page index, and else only its group. */
export async function parquetRowAt(path: string, index: number): Promise<Row> {
  const file = await openFile(path);
  const metadata = await parquetMetadataAsync(file);
  const range = { rowStart: index, rowEnd: index + 1, useOffsetIndex: true };
  const [row] = await parquetReadObjects({ file, metadata, compressors, ...range });
  return withTimes(row, timeColumns(metadata));
}

function withTimes(row: Row, times: [name: string, perMs: number][]): Row {
  if (!tamed(row)) throw new RecapkitError("too_large", `has a row nested more than ${MAX_DEPTH} levels deep.`);
  for (const [name, perMs] of times)
    if (row[name] !== null && row[name] !== undefined) row[name] = new Date(Number(row[name]) / perMs);
  return row;
}

/** The reader gives a time of day as a bare count, which would pass for seconds. These are the counts in a millisecond. */
function timeColumns({ schema }: FileMetaData): [name: string, perMs: number][] {
  const counts: Record<string, number> = { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 };
  return schema.flatMap(({ name, logical_type: type, converted_type: older }) => {
    const unit = type?.type === "TIME" ? type.unit : /^TIME_(.+)/.exec(older ?? "")?.[1];
    return unit ? [[name, counts[unit]]] : [];
  });
}

/** The reader starts its reads together, and one that fails before it is awaited would end the process. */
async function openFile(path: string): Promise<AsyncBuffer> {
  const { byteLength, slice } = await asyncBufferFromFile(path);
  const read = async (start: number, end?: number): Promise<ArrayBuffer> => {
    if (!(start <= byteLength)) throw new Error("it points outside itself");
    return slice(start, end);
  };
  return {
    byteLength,
    slice(start, end) {
      const reading = read(start, end);
      reading.catch(() => {});
      return reading;
    },
  };
}
