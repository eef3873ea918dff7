import { Encodings, PageTypes } from "hyparquet/src/constants.js";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";

export interface PageHeader {
  isDictionary: boolean;
  headerBytes: number;
  storedBytes: number;
  uncompressedBytes: number;
  checksum: number | undefined;
  /** The number of values, including nulls and empty lists. */
  values: number;
  encoding: string;
  /** Only a V2 data page has these. Its levels come before its values, and are never compressed. */
  v2?: { rows: number; nulls: number; repetitionBytes: number; definitionBytes: number; isCompressed: boolean };
}

export function createReader(bytes: Uint8Array): { view: DataView; offset: number } {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength), offset: 0 };
}

function nonNegative(value: unknown): number {
  if (typeof value === "number" && value >= 0) return value;
  throw new Error("a page's header is garbled");
}

/** Parses a page's Thrift header. The field numbers are those of `PageHeader` in parquet.thrift. */
export function readPageHeader(bytes: Uint8Array): PageHeader {
  const reader = createReader(bytes);
  const fields = deserializeTCompactProtocol(reader);
  const type: string = PageTypes[fields.field_1];
  const isV2 = type === "DATA_PAGE_V2";
  const details = { DATA_PAGE: fields.field_5, DICTIONARY_PAGE: fields.field_7, DATA_PAGE_V2: fields.field_8 }[type];
  return {
    isDictionary: type === "DICTIONARY_PAGE",
    headerBytes: reader.offset,
    uncompressedBytes: nonNegative(fields.field_2),
    storedBytes: nonNegative(fields.field_3),
    checksum: fields.field_4 === undefined ? undefined : Number(fields.field_4) >>> 0,
    values: nonNegative(details?.field_1),
    encoding: Encodings[nonNegative(isV2 ? details.field_4 : details.field_2)],
    ...(isV2 && {
      v2: {
        nulls: nonNegative(details.field_2),
        rows: nonNegative(details.field_3),
        definitionBytes: nonNegative(details.field_5),
        repetitionBytes: nonNegative(details.field_6),
        isCompressed: details.field_7 !== false,
      },
    }),
  };
}
