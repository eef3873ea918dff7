import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { type AsyncBuffer, type FileMetaData, parquetReadObjects, parquetSchema, type RowGroup } from "hyparquet";
import type { Row } from "../rows.js";
import { findColumnPages, isPageIndexValid, type Page, type ReadBytes } from "./column-pages.js";
import { decompress } from "./decompress.js";
import { createPageCheck } from "./page-contents.js";

const strictUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

function stringFromBytes(bytes: Uint8Array): string {
  try {
    return bytes && strictUtf8.decode(bytes);
  } catch {
    throw new Error("a page holds text that is not UTF-8");
  }
}

/** Identifies a compressed page. gzip data ends with its own CRC, so different pages can have the same overall CRC. */
function pageKey(compressed: Uint8Array): string {
  return createHash("sha1").update(compressed).digest("base64");
}

/** Reads a Parquet row group through hyparquet, and checks each page for damage before hyparquet decodes it. */
export class CheckedRowGroup {
  /** Whether the group has a valid page index, so that some rows can be read without the rest. */
  readonly canReadRowRanges: boolean;
  private readonly pages: Page[];
  private readonly hasNoInvalidIndex: boolean;

  constructor(
    private readonly metadata: FileMetaData,
    private readonly group: RowGroup,
    private readonly file: { byteLength: number; read: ReadBytes },
  ) {
    const schema = parquetSchema(metadata);
    const columns = group.columns.map((chunk) => findColumnPages(chunk, Number(group.num_rows), schema, file.read));
    this.pages = columns.flat();
    this.hasNoInvalidIndex = group.columns.every((chunk, at) => isPageIndexValid(chunk, columns[at], file.read));
    this.canReadRowRanges = this.hasNoInvalidIndex && group.columns.every((chunk) => chunk.offset_index_offset);
  }

  /** Reads a range of rows, counted from the start of the group. */
  rows(rowStart: number, rowEnd: number): Promise<Row[]> {
    const { metadata, group } = this;
    // hyparquet does not say which page it is decompressing, so pending checks are keyed by a hash of the page.
    const pendingChecks = new Map<string, ((body: Uint8Array) => void)[]>();

    const checkPage = (page: Page, stored: Uint8Array): void => {
      const { checksum, v2, column } = page;
      if (checksum !== undefined && crc32(stored) !== checksum)
        throw new Error(`a page of "${column.name}" fails its checksum`);
      const levelBytes = v2 ? v2.repetitionBytes + v2.definitionBytes : 0;
      const [compressed, length] = [stored.subarray(levelBytes), page.uncompressedBytes - levelBytes];
      const check = createPageCheck(stored.subarray(0, levelBytes), page);
      if (column.codec === "UNCOMPRESSED" || v2?.isCompressed === false || length === 0)
        check(decompress(compressed, length, "UNCOMPRESSED"));
      else {
        const key = pageKey(compressed);
        if (!pendingChecks.get(key)?.push(check)) pendingChecks.set(key, [check]);
      }
    };
    const slice = async (start: number, end: number): Promise<ArrayBuffer> => {
      const bytes = this.file.read(start, end);
      for (const page of this.pages)
        if (page.start >= start && page.end <= end)
          checkPage(page, bytes.subarray(page.start + page.headerBytes - start, page.end - start));
      return bytes.buffer as ArrayBuffer;
    };
    const compressors = Object.fromEntries(
      [...new Set(this.pages.map(({ column }) => column.codec))].map((codec) => [
        codec,
        (compressed: Uint8Array, length: number): Uint8Array => {
          const [checks, body] = [pendingChecks.get(pageKey(compressed)), decompress(compressed, length, codec)];
          if (!checks && length > 0) throw new Error("a page is not where its header says");
          for (const check of checks?.splice(0) ?? []) check(body);
          return body;
        },
      ]),
    );
    // Binary columns, such as images, go through the same parser as text, so UTF-8 cannot be enforced with them.
    const hasBinaryColumn = metadata.schema.some(
      (element) => element.type === "BYTE_ARRAY" && !element.converted_type && !element.logical_type,
    );
    return parquetReadObjects({
      file: asyncBuffer(this.file.byteLength, slice),
      metadata: { ...metadata, row_groups: [group], num_rows: group.num_rows },
      compressors,
      rowStart,
      rowEnd,
      useOffsetIndex: this.hasNoInvalidIndex,
      parsers: hasBinaryColumn ? {} : { stringFromBytes },
    });
  }
}

/** Wraps `read` for hyparquet, which starts reads in parallel. A rejection not yet awaited would end the process. */
export function asyncBuffer(
  byteLength: number,
  read: (start: number, end: number) => Promise<ArrayBuffer>,
): AsyncBuffer {
  return {
    byteLength,
    slice(start, end = byteLength) {
      const reading = read(start, end);
      reading.catch(() => {});
      return reading;
    },
  };
}
