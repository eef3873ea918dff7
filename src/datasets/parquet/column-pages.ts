import { type ColumnChunk, type CompressionCodec, type OffsetIndex, readOffsetIndex, type SchemaTree } from "hyparquet";
import { createReader, type PageHeader, readPageHeader } from "./page-header.js";

export type ReadBytes = (start: number, end: number) => Uint8Array;

interface Column {
  name: string;
  type: string;
  codec: CompressionCodec;
  /** The column is not inside a list or a struct. */
  isFlat: boolean;
  maxRepetition: number;
  maxDefinition: number;
  dictionarySize: number;
}

export interface Page extends PageHeader {
  /** The file offset of the page's header. */
  start: number;
  end: number;
  column: Column;
}

/** Sizes to try in turn when reading a page header, which statistics can make long. The last is Arrow's limit too. */
const HEADER_BYTES = [2 ** 10, 2 ** 16, 2 ** 24];

/** Finds a column's pages in one row group by their headers, and throws unless they agree with the footer. */
export function findColumnPages(
  { meta_data: meta }: ColumnChunk,
  rows: number,
  schema: SchemaTree,
  read: ReadBytes,
): Page[] {
  if (!meta) throw new Error("its footer is garbled");
  const { path_in_schema: path, type, codec } = meta;
  const levels = maxLevels(schema, path);
  const isFlat = path.length === 1 && levels.maxRepetition === 0;
  const column: Column = { name: path[0], type, codec, isFlat, dictionarySize: 0, ...levels };
  let start = Number(meta.dictionary_page_offset || meta.data_page_offset);
  const columnEnd = start + Number(meta.total_compressed_size);
  const pages: Page[] = [];
  let valuesLeft = Number(meta.num_values);
  // This stops where hyparquet stops reading.
  while (start < columnEnd - 1 && (valuesLeft > 0 || !isFlat)) {
    const header = readHeaderAt(start, columnEnd, read);
    const end = start + header.headerBytes + header.storedBytes;
    if (header.isDictionary) column.dictionarySize = header.values;
    else valuesLeft -= header.values;
    pages.push({ ...header, start, end, column });
    start = end;
  }
  if (valuesLeft !== 0 || start > columnEnd || (column.maxRepetition === 0 && Number(meta.num_values) !== rows))
    throw new Error(`the pages of "${column.name}" do not add up`);
  return pages;
}

function readHeaderAt(start: number, end: number, read: ReadBytes): PageHeader {
  for (const bytes of HEADER_BYTES) {
    const head = read(start, Math.min(end, start + bytes));
    try {
      return readPageHeader(head);
    } catch {}
  }
  throw new Error("a page's header is garbled");
}

function maxLevels(root: SchemaTree, path: string[]): Pick<Column, "maxRepetition" | "maxDefinition"> {
  const levels = { maxRepetition: 0, maxDefinition: 0 };
  let node: SchemaTree | undefined = root;
  for (const name of path) {
    node = node?.children.find(({ element }) => element.name === name);
    if (node?.element.repetition_type === "REPEATED") levels.maxRepetition++;
    if (node?.element.repetition_type !== "REQUIRED") levels.maxDefinition++;
  }
  return levels;
}

/** Whether a column's page index matches its pages. The index has no checksum, and a wrong one gives wrong rows. */
export function isPageIndexValid(chunk: ColumnChunk, pages: readonly Page[], read: ReadBytes): boolean {
  if (!chunk.offset_index_offset || !chunk.offset_index_length) return true;
  let locations: OffsetIndex["page_locations"];
  try {
    const start = Number(chunk.offset_index_offset);
    locations = readOffsetIndex(createReader(read(start, start + chunk.offset_index_length))).page_locations;
  } catch {
    return false;
  }
  const data = pages.filter(({ isDictionary }) => !isDictionary);
  const firstRow = (at: number): number => Number(locations[at]?.first_row_index);
  const fits = ({ start, end, values, v2, column }: Page, at: number): boolean => {
    const rows = at + 1 < locations.length ? firstRow(at + 1) - firstRow(at) : undefined;
    const pageRows = column.maxRepetition === 0 ? values : v2?.rows;
    const rowsMatch = rows === undefined || (pageRows === undefined ? rows > 0 && rows <= values : rows === pageRows);
    return Number(locations[at]?.offset) === start && locations[at].compressed_page_size === end - start && rowsMatch;
  };
  return locations.length === data.length && firstRow(0) === 0 && data.every(fits);
}
