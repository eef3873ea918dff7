import { describePlace, fieldKey, type Place, type Row } from "../../../datasets/rows.js";
import { MAX_SAMPLES } from "../../../evaluation/statistics/pass-at-k.js";
import type { RowRef } from "../../../jobs/job.js";
import { type Fault, RecapkitError, RowError, rowFaultOrThrow } from "../../../support/errors.js";
import { hashOf } from "../../../support/hash.js";
import { excerpt } from "../../../support/text.js";
import { readText } from "../../annotations/clip.js";
import type { Layout } from "./layout.js";
import { type CaptionReference, type PredictedCaption, parsePrediction, parseReference } from "./parse-row.js";

export interface PlacedRow {
  row: Row;
  place: Place;
}

export interface RowsRead {
  /** The files' names, for messages. */
  name: string;
  rows: PlacedRow[];
  unreadable: (RowRef & { fault: Fault })[];
}

/** A reference caption and its predictions. Several predictions for one id are samples of one item. */
export interface CaptionItem extends CaptionReference, RowRef {
  /** Pairs the item across runs. */
  key: string;
  samples: { place: Place; prediction: PredictedCaption }[];
}

export interface CaptionSet {
  items: CaptionItem[];
  /** The rows that give no sample. */
  leftOut: (RowRef & ({ fault: Fault } | { skip: string }))[];
}

const NO_PREDICTION = { cause: "no_prediction", message: "No prediction has its id." };
const UNKNOWN_ID = { cause: "unknown_id", message: "No usable reference has its id. Check INPUT." };
const ROW_NUMBER = /^row \d+$/;

/** Gives each reference its predictions: those of its own row, or else those with its id. */
export function joinCaptions(
  references: RowsRead,
  predictions: RowsRead,
  [referenceLayout, predictionLayout]: [Layout, Layout],
  { limit = Number.POSITIVE_INFINITY, split }: { limit?: number; split?: string },
): CaptionSet {
  const isOneFile = references === predictions;
  const items = new Map<string, CaptionItem>();
  const leftOut: CaptionSet["leftOut"] = [...references.unreadable, ...(isOneFile ? [] : predictions.unreadable)];
  /** The ids of references that the user left out. Their predictions are no fault. */
  const unwanted = new Set<string>();

  const spell = firstSpellings();
  const eachRow = (read: RowsRead, layout: Layout, use: (row: Row, ref: RowRef) => string | undefined): void => {
    const isOtherBenchmark = findOtherBenchmarks(read.rows);
    for (const { row, place } of read.rows) {
      const id = readId(row, layout);
      const ref = { id: id ?? `row ${place.row}`, place };
      try {
        if (id === undefined && !isOneFile && !isOtherBenchmark(row))
          throw new RowError("no_id", `Its ${layout.id} is empty.`);
        const skip = isOtherBenchmark(row) ? "other_benchmark" : use(row, ref);
        if (skip) leftOut.push({ ...ref, skip });
      } catch (error) {
        leftOut.push({ ...ref, fault: rowFaultOrThrow(error) });
      }
    }
  };
  const addSample = ({ samples }: CaptionItem, row: Row, place: Place): undefined => {
    if (samples.length >= MAX_SAMPLES)
      throw new RowError("too_large", `Its id has over ${MAX_SAMPLES} predictions, which is the limit.`);
    samples.push({ place, prediction: readPrediction(row, predictionLayout) });
  };

  eachRow(references, referenceLayout, (row, { id, place }) => {
    const isOtherSplit =
      split !== undefined && readText(row, ["split", "stage"])?.toLowerCase() !== split.toLowerCase();
    if (isOtherSplit || (items.size >= limit && !items.has(id))) return void unwanted.add(id);
    const parsed = parseReference(row, referenceLayout.caption);
    // A row number says nothing about a row in another file, so only the reference identifies such a row.
    const key = hashOf([ROW_NUMBER.test(id) ? "" : id, parsed.reference.replace(/\s+/g, " ")]).slice(0, 16);
    const name = ROW_NUMBER.test(id) ? key : id;
    const earlier = items.get(name);
    if (earlier && earlier.key !== key)
      throw new RowError("duplicate_id", `${describePlace(earlier.place)} has the same id and another reference.`);
    const item = earlier ?? { ...parsed, category: spell(parsed.category), id, key, place, samples: [] };
    items.set(name, item);
    return isOneFile ? addSample(item, row, place) : earlier && "duplicate_reference";
  });
  if (split !== undefined && items.size === 0 && unwanted.size > 0)
    throw new RecapkitError(
      "no_rows",
      `No row of ${references.name} has "${split}" as its split. Name only that split's file, and leave out --split.`,
    );
  if (isOneFile) return { items: [...items.values()], leftOut };

  eachRow(predictions, predictionLayout, (row, { id, place }) => {
    const item = items.get(id);
    if (item) return addSample(item, row, place);
    if (!unwanted.has(id)) throw new RowError(UNKNOWN_ID.cause, UNKNOWN_ID.message);
  });
  const all = [...items.values()];
  if (all.length > 0 && all.every(({ samples }) => samples.length === 0)) {
    const theirs = readId(predictions.rows[0].row, predictionLayout) ?? "";
    const examples = `The first reference's ${referenceLayout.id} is "${excerpt(all[0].id)}", and the first prediction's ${predictionLayout.id} is "${excerpt(theirs)}"`;
    throw new RecapkitError(
      "no_rows",
      `No prediction has the id of a reference. ${examples}. Choose another field with --id-field.`,
    );
  }
  for (const { samples, place } of all)
    if (samples.length === 0) samples.push({ place, prediction: { fault: NO_PREDICTION } });
  return { items: all, leftOut };
}

function readId(row: Row, { id }: Layout): string | undefined {
  // pandas saves a column of whole numbers that has a gap as 1.0, 2.0 and so on.
  return id && readText(row, [id])?.replace(/^(\d+)\.0$/, "$1");
}

function readPrediction(row: Row, { caption }: Layout): PredictedCaption {
  try {
    return { caption: parsePrediction(row, caption as string) };
  } catch (error) {
    return { fault: rowFaultOrThrow(error) };
  }
}

/** Tarsier's script saves its answers to all benchmarks in one file, and their ids repeat. */
function findOtherBenchmarks(rows: readonly PlacedRow[]): (row: Row) => boolean {
  const isDream = (row: Row): boolean => typeof row.dataset === "string" && row.dataset.startsWith("DREAM/");
  const hasDream = rows.some(({ row }) => isDream(row) && "idx" in row);
  return (row) => hasDream && !isDream(row);
}

/** Gives categories that differ only in case, width or a final stop the spelling of the first. */
function firstSpellings(): (category: string | null) => string | null {
  const spellings = new Map<string, string>();
  return (category) => {
    if (category === null) return null;
    const key = fieldKey(category.normalize("NFKC").replace(/\.$/, ""));
    if (!spellings.has(key)) spellings.set(key, category);
    return spellings.get(key) as string;
  };
}
