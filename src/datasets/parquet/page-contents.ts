// Checks a Parquet page before hyparquet decodes it. hyparquet trusts every count in a page, so a damaged page could
// make it loop for ever or fill the memory.
import { deltaBinaryUnpack } from "hyparquet/src/delta.js";
import { readRleBitPackedHybrid } from "hyparquet/src/encoding.js";
import { readVarInt } from "hyparquet/src/thrift.js";
import type { Page } from "./column-pages.js";
import { createReader } from "./page-header.js";

type Reader = ReturnType<typeof createReader>;

/** A writer may pad its last bit-packed run. DuckDB pads to 256 values. */
const MAX_PADDING = 4096;

function check(condition: boolean): void {
  if (!condition) throw new Error("a page's values do not fit its header");
}

/** Checks the repetition and definition levels that start a page, and returns the number of non-null values. */
function checkLevels(reader: Reader, { values, v2, column }: Page): number {
  const levels = (max: number, bytes: number | undefined): Uint32Array | undefined => {
    const [start, length] = bytes === undefined && max > 0 ? readLengthPrefix(reader) : [reader.offset, bytes ?? 0];
    reader.offset = start + length;
    return max > 0 ? decodeRuns({ ...reader, offset: start }, 32 - Math.clz32(max), values, max + 1) : undefined;
  };
  levels(column.maxRepetition, v2?.repetitionBytes);
  const definitions = levels(column.maxDefinition, v2?.definitionBytes);
  const present = definitions ? countOccurrences(definitions, column.maxDefinition) : values;
  if (v2 && !definitions) check(v2.definitionBytes === 0);
  if (v2 && column.isFlat) check(present === values - v2.nulls);
  return present;
}

/**
 * Returns a function that checks a page's decompressed body. The `levels` of a V2 page are checked at once, since
 * hyparquet reads them before it decompresses anything. Both checks throw if the page is damaged.
 */
export function createPageCheck(levels: Uint8Array, page: Page): (body: Uint8Array) => void {
  const present = page.v2 && checkLevels(createReader(levels), page);
  return (body) => {
    const reader = createReader(body);
    if (page.isDictionary) checkValues(reader, page.values, { ...page, encoding: "PLAIN" });
    else checkValues(reader, present ?? checkLevels(reader, page), page);
  };
}

function checkValues(reader: Reader, count: number, { encoding, v2, column }: Page): void {
  if (count === 0) return;
  if (encoding === "PLAIN") {
    check(count <= 8 * reader.view.byteLength);
    if (column.type === "BYTE_ARRAY") checkStrings(reader, count);
  } else if (encoding === "RLE") {
    check(column.type === "BOOLEAN");
    decodeRuns({ ...reader, offset: readLengthPrefix(reader)[0] }, 1, count, 2);
  } else if (encoding?.endsWith("_DICTIONARY")) {
    const width = reader.view.getUint8(reader.offset++);
    check(column.dictionarySize > 0 && column.type !== "BOOLEAN");
    if (width > 0 || v2) decodeRuns(reader, width, count, column.dictionarySize);
  } else if (encoding === "DELTA_BINARY_PACKED") checkDeltaHeader(reader, count);
  else if (encoding === "DELTA_LENGTH_BYTE_ARRAY" || encoding === "DELTA_BYTE_ARRAY")
    checkDeltaStrings(reader, count, encoding === "DELTA_BYTE_ARRAY");
}

function readLengthPrefix({ view, offset }: Reader): [start: number, length: number] {
  return [offset + 4, view.getUint32(offset, true)];
}

function countOccurrences(values: Uint32Array, wanted: number): number {
  let found = 0;
  for (let at = 0; at < values.length; at++) if (values[at] === wanted) found++;
  return found;
}

/** Decodes run-length and bit-packed runs, which must give `count` values below `limit`. */
function decodeRuns(reader: Reader, width: number, count: number, limit: number): Uint32Array {
  check(width <= 32);
  const ahead = { ...reader };
  for (let left = count; left > 0; ) {
    const head = readVarInt(ahead) >>> 0;
    const [isPacked, size] = [head % 2 === 1, head >>> 1];
    check(isPacked ? size * 8 <= left + MAX_PADDING : size <= left);
    left -= isPacked ? size * 8 : size;
    ahead.offset += isPacked ? size * width : Math.ceil(width / 8);
  }
  const values = new Uint32Array(count);
  readRleBitPackedHybrid(reader, width, values, 0);
  for (let at = 0; at < count; at++) check(values[at] < limit);
  return values;
}

function checkStrings({ view, offset }: Reader, count: number): void {
  let end = offset;
  for (let at = 0; at < count; at++) end += 4 + view.getUint32(end, true);
  check(end <= view.byteLength);
  // fastparquet pads a page with zeros.
  for (; end < view.byteLength; end++) check(view.getUint8(end) === 0);
}

function checkDeltaHeader(reader: Reader, count: number): void {
  const ahead = { ...reader };
  const [blockSize, parts, total] = [readVarInt(ahead), readVarInt(ahead), readVarInt(ahead)];
  check(blockSize > 0 && parts > 0 && blockSize % (8 * parts) === 0 && total >= count);
}

function checkDeltaStrings(reader: Reader, count: number, hasPrefixes: boolean): void {
  const lengths = (): Int32Array => {
    const found = new Int32Array(count);
    checkDeltaHeader(reader, count);
    deltaBinaryUnpack(reader, count, found);
    return found;
  };
  const prefixes = hasPrefixes ? lengths() : new Int32Array(count);
  let previousLength = 0;
  for (const [at, length] of lengths().entries()) {
    check(length >= 0 && prefixes[at] >= 0 && prefixes[at] <= previousLength);
    previousLength = prefixes[at] + length;
    reader.offset += length;
  }
  check(reader.offset <= reader.view.byteLength);
}
