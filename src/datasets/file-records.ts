import { createReadStream, createWriteStream, type ReadStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { addAbortSignal, pipeline, Readable } from "node:stream";
import { pipeline as pipelineDone } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { RecapkitError } from "../support/errors.js";
import { closeStream } from "../support/files.js";
import { csvRecords } from "./csv-records.js";
import { jsonRecords, WRAPPER_KEYS } from "./json-records.js";
import { parquetRecords } from "./parquet-records.js";
import { isRow, type ParsedRecord } from "./rows.js";
import type { Source } from "./source.js";

export interface FileOptions {
  encoding: string;
  /** Field names that the caller looks for. They tell a CSV header from a title, and a JSON row from a wrapper. */
  expected: readonly string[];
  /** Raises the limit on a record's size, for a JSON file that is one large object by design. */
  maxRowChars?: number;
  signal?: AbortSignal;
  onProgress: (share: number) => void;
}

const HEAD_BYTES = 2 ** 16;
const UNSUPPORTED_FORMATS: [magic: string, advice: string][] = [
  ["504b0304", "is a zip archive or an Excel workbook. Unpack it, or save the sheet as CSV."],
  ["d0cf11e0", "is an Excel workbook. Save the sheet as CSV."],
  ["28b52ffd", "is compressed with zstd. Pipe it in: zstd -dc FILE | recapkit ... -"],
  ["ffffffff", "is an Arrow file. Convert it in Python: load_from_disk(DIR).to_parquet(FILE)."],
];

/** Streams the records of one file. The format is detected from its first bytes, so a pipe works like any file. */
export async function* fileRecords(source: Source, options: FileOptions): AsyncGenerator<ParsedRecord> {
  const path = await source.localPath(options.signal);
  const stream = path === undefined ? process.stdin : createReadStream(path);
  if (options.signal) addAbortSignal(options.signal, stream);
  try {
    let { head, all } = await peek(stream);
    all = withProgress(all, source.size, options.onProgress);
    if (head.toString("latin1", 0, 4) === "PAR1") {
      const isFile = path !== undefined && source.size > 0;
      yield* isFile ? parquetRecords(path, options.onProgress) : pipedParquet(all, options);
      return;
    }
    if (head[0] === 0x1f && head[1] === 0x8b) {
      ({ head, all } = await peek(pipeline(Readable.from(all), createGunzip(), () => {})));
    }
    const unsupported = UNSUPPORTED_FORMATS.find(([magic]) => head.toString("hex", 0, 4) === magic);
    if (unsupported) throw new RecapkitError("bad_format", unsupported[1]);

    const encoding = getBOMEncoding(head) ?? options.encoding;
    const start = new TextDecoder(encoding).decode(head);
    const text = decode(all, encoding);
    if (isJson(source.name, start)) yield* unwrapRows(jsonRecords(text, options.maxRowChars), options.expected);
    else yield* csvRecords(start, text, options.expected);
  } finally {
    if (path === undefined) stream.destroy();
    else await closeStream(stream as ReadStream);
  }
}

function isJson(name: string, start: string): boolean {
  if (/\.[ct]sv(\.gz)?$/i.test(name)) return false;
  return /\.(nd)?jsonl?(\.gz)?$/i.test(name) || /^(\s*(\/\/|#|```).*[\r\n])*\s*[[{]/.test(start.slice(0, 2000));
}

/** Replaces a wrapper such as `{"data": [row, row]}` by its rows, if they have more of the expected fields. */
async function* unwrapRows(
  records: AsyncIterable<ParsedRecord>,
  expected: readonly string[],
): AsyncGenerator<ParsedRecord> {
  for await (const record of records) {
    const row = "row" in record ? record.row : {};
    const list = WRAPPER_KEYS.map((key) => row[key]).find(
      (value) => Array.isArray(value) && value.length > 0 && value.every(isRow),
    );
    const countExpected = (candidate: object): number => expected.filter((name) => name in candidate).length;
    if (Array.isArray(list) && countExpected(list[0]) > countExpected(row))
      yield* list.map((inner) => ({ row: inner }));
    else yield record;
  }
}

async function* decode(bytes: AsyncIterable<Buffer>, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const text = (chunk?: Buffer): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      const remedy = "Name its encoding, such as --encoding windows-1252 (Excel's plain CSV) or --encoding gbk.";
      const reason = chunk ? `is not ${encoding} text. ${remedy}` : "ends in mid-character, so it is incomplete.";
      throw new RecapkitError("bad_encoding", reason);
    }
  };
  for await (const chunk of bytes) yield text(chunk);
  yield text();
}

/** Parquet has its footer at the end, so piped Parquet is written to a temporary file first. */
async function* pipedParquet(bytes: AsyncIterable<Buffer>, { onProgress }: FileOptions): AsyncGenerator<ParsedRecord> {
  const folder = await mkdtemp(join(tmpdir(), "recapkit-"));
  try {
    const path = join(folder, "piped.parquet");
    await pipelineDone(bytes, createWriteStream(path));
    yield* parquetRecords(path, onProgress);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Reports the share of bytes read. A small file is split into 200 steps, so that the share predicts the rows left. */
async function* withProgress(
  chunks: AsyncIterable<Buffer>,
  size: number,
  onProgress: (share: number) => void,
): AsyncGenerator<Buffer> {
  const step = size > 0 ? Math.ceil(size / 200) : HEAD_BYTES;
  let total = 0;
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += step) {
      const part = chunk.subarray(at, at + step);
      total += part.length;
      onProgress(total / size);
      yield part;
    }
  }
}

/** Reads the start of a stream without consuming it: `all` still yields every byte. */
async function peek(chunks: AsyncIterable<Buffer>): Promise<{ head: Buffer; all: AsyncIterable<Buffer> }> {
  const rest = chunks[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < HEAD_BYTES) {
    const next = await rest.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* all(): AsyncGenerator<Buffer> {
    yield head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return { head, all: all() };
}
