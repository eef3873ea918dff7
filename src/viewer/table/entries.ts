import { statSync } from "node:fs";
import { serialize } from "node:v8";
import { readRows } from "../../datasets/read-rows.js";
import { allFingerprints } from "../../datasets/review/review-kind.js";
import { firstField, type InputRow, type Place, type Row } from "../../datasets/rows.js";
import { fileSource } from "../../datasets/source.js";
import { FIELDS } from "../../memento/traces/fields.js";
import { type Fault, toRowFault } from "../../support/errors.js";
import { sum } from "../../support/numbers.js";
import { excerpt } from "../../support/text.js";
import { LineCursor } from "./line-cursor.js";
import { isParquet } from "./parquet-rows.js";
import type { Summary } from "./table-spec.js";

const TITLE_CHARS = 200;
const SEARCHED_CHARS = 1000;

/** What the viewer's SQLite index stores for one row. `searched` is the normalised text that a search scans. */
export interface Entry {
  id: string;
  title: string;
  searched: string;
  cells: Summary["cells"];
  key: string | null;
  /** Fingerprints by which a review decision, stored under `key`, finds the row again after it has changed. */
  names: string[];
  group: string | null;
  place: Place;
  fault: Fault | null;
  /** The byte offset of the row's line, in a JSONL file. */
  offset: number | null;
  /** The serialised row, if its file does not allow random access. */
  body: string | null;
  /** The share of the table's bytes that has been read. */
  progress: number;
}

type Summarise = (row: Row, place: Place) => Summary | Promise<Summary>;

/** Reads data files, and summarises each row as an index entry. */
export async function* fileEntries(
  files: readonly string[],
  options: { expected: readonly string[]; encoding: string; signal?: AbortSignal },
  summarise: Summarise,
): AsyncGenerator<Entry> {
  const sizes = files.map((file) => statSync(file).size);
  const total = sum(sizes);
  let [before, number] = [0, 0];
  for (const [at, name] of files.entries()) {
    if (sizes[at] === 0) continue;
    const isSeekable = isParquet(name);
    const cursor = /\.jsonl$/i.test(name) && options.encoding === "utf-8" ? new LineCursor(name) : undefined;
    try {
      for await (const input of readRows([fileSource(name, sizes[at])], options)) {
        const offset = (input.place.line === undefined ? undefined : cursor?.objectAt(input.place.line)) ?? null;
        const entry = await toEntry(input, ++number, summarise, !isSeekable && offset === null);
        const progress = (before + Math.min(1, input.progress) * sizes[at]) / total;
        yield { ...entry, offset: "row" in input ? offset : null, progress };
      }
    } finally {
      cursor?.close();
    }
    before += sizes[at];
  }
}

export async function* derivedEntries(
  rows: AsyncIterable<{ row: Row; place: Place }>,
  summarise: Summarise,
): AsyncGenerator<Entry> {
  let number = 0;
  for await (const found of rows) yield toEntry({ ...found, progress: 0 }, ++number, summarise, true);
}

/** Summarises one row. With `storesBody`, the entry holds the whole row too. */
export async function toEntry(
  input: InputRow,
  number: number,
  summarise: Summarise,
  storesBody: boolean,
): Promise<Entry> {
  let fault = "fault" in input ? input.fault : null;
  let summary: Summary | undefined;
  try {
    if ("row" in input) summary = await summarise(input.row, input.place);
  } catch (error) {
    fault = toRowFault(error);
  }
  const ownId = "row" in input ? firstField(input.row, FIELDS.id)?.value : undefined;
  const rowId = typeof ownId === "object" ? undefined : ownId?.toString();
  const id = excerpt(summary?.id ?? rowId ?? `row-${number}`, 200);
  const title = summary?.title ?? fault?.message ?? "";
  return {
    id,
    title: excerpt(title, TITLE_CHARS),
    searched: searchable([id, title, summary?.search ?? ""].map((text) => excerpt(text, SEARCHED_CHARS)).join(" ")),
    cells: { fault: fault?.cause ?? null, ...summary?.cells },
    key: summary?.key ?? null,
    names: summary?.identity ? allFingerprints(summary.identity) : [],
    group: summary?.group ?? null,
    place: input.place,
    fault,
    offset: null,
    // Unlike JSON, V8's serialisation preserves dates and big integers.
    body: storesBody && "row" in input ? serialize(input.row).toString("base64") : null,
    progress: input.progress,
  };
}

export function searchable(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}

/** Batches entries by count and time, so that the first rows appear quickly and the rest need few transactions. */
export async function* inBatches(entries: AsyncIterable<Entry>): AsyncGenerator<Entry[]> {
  let batch: Entry[] = [];
  let startedAt = performance.now();
  try {
    for await (const entry of entries) {
      batch.push(entry);
      if (batch.length < 500 && performance.now() - startedAt < 100) continue;
      yield batch;
      batch = [];
      startedAt = performance.now();
    }
  } finally {
    // If the file is damaged, the rows before the damage are still shown.
    if (batch.length > 0) yield batch;
  }
}
