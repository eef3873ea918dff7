import { readRows } from "../../../datasets/read-rows.js";
import { isRow, type Place, type Row } from "../../../datasets/rows.js";
import type { Source } from "../../../datasets/source.js";
import { RecapkitError } from "../../../support/errors.js";
import { flagOf } from "../../../support/options/declare.js";
import { excerpt } from "../../../support/text.js";
import { readText } from "../../annotations/clip.js";
import { MAX_FILE_CHARS } from "../../saga/eval/read-predictions.js";
import type { InputFiles } from "../input-files.js";
import type { DramaEvalSettings } from "../options.js";
import { type CaptionSet, joinCaptions, type PlacedRow, type RowsRead } from "./join-captions.js";
import {
  chooseLayouts,
  EVENTS,
  hasKnownField,
  hasQuestion,
  isSagaPrediction,
  KNOWN_FIELDS,
  missingField,
} from "./layout.js";

export interface CaptionInput extends CaptionSet {
  files: string[];
  /** The fields that were read. The reference has none if the rows have only events. */
  fields: { reference: string | null; prediction: string };
  /** The model that the predictions name, if they do. */
  model: string | null;
}

/** Options for questions and their judges. With any of them, saved predictions are summaries for a judge. */
const QUESTION_OPTIONS = ["judgeModel", "only", "graphs", "k"] as const;

/** Whether the files hold plain captions, and not M-Drama's annotations or SAGA's predictions. */
export async function holdsCaptions(files: InputFiles, settings: DramaEvalSettings): Promise<boolean> {
  if (settings.model) return false;
  if (settings.idField ?? settings.referenceField ?? settings.predictionField) return true;
  const [references, predictions] = [
    await firstRows(files.references, settings),
    await firstRows(files.predictions, settings),
  ];
  if (predictions.length === 0 || references.some(hasQuestion) || predictions.some(isSagaPrediction)) return false;
  const hasGold = references.length > 0 || predictions.some((row) => readText(row, ["gt", "answer"]));
  return !(hasGold && findQuestionOption(settings));
}

/** Reads reference captions and their predictions, from one set of files or from two that are joined by id. */
export async function readCaptions(files: InputFiles, settings: DramaEvalSettings): Promise<CaptionInput> {
  const unused = findQuestionOption(settings);
  if (unused)
    throw new RecapkitError(
      "bad_option",
      `${flagOf(unused)} is for M-Drama's questions, and the input is plain captions.`,
    );
  const predictions = await readAll(files.predictions, settings);
  const references = files.references.length > 0 ? await readAll(files.references, settings) : predictions;
  const predictionRows = predictions.rows.map(({ row }) => row);
  const referenceRows = references === predictions ? predictionRows : references.rows.map(({ row }) => row);
  const layouts = chooseLayouts(referenceRows, predictionRows, settings);
  const [reference, prediction] = layouts;
  const hasEvents = referenceRows.some((row) => EVENTS.some((name) => row[name] !== undefined));
  if (!prediction.caption) throw missingField("prediction", predictionRows, predictions.name);
  if (!reference.caption && (!hasEvents || settings.referenceField))
    throw missingField("reference", referenceRows, references.name);
  if (references !== predictions && !reference.id) throw missingField("id", referenceRows, references.name);
  if (references !== predictions && !prediction.id) throw missingField("id", predictionRows, predictions.name);
  return {
    ...joinCaptions(references, predictions, layouts, settings),
    files: [...files.references, ...files.predictions].map(({ name }) => name),
    fields: { reference: reference.caption ?? null, prediction: prediction.caption },
    model: findModel(predictionRows, predictions.name),
  };
}

function findQuestionOption(settings: DramaEvalSettings): string | undefined {
  return QUESTION_OPTIONS.find((name) => (settings[name] ?? []).length > 0);
}

function findModel(rows: readonly Row[], file: string): string | null {
  const models = [...new Set(rows.flatMap((row) => readText(row, ["model", "model_name"]) ?? []))];
  if (models.length <= 1) return models[0] ?? null;
  const remedy = "Evaluate each from a file of its own, and then run: recapkit compare A B";
  throw new RecapkitError(
    "bad_format",
    `${file} holds predictions of several models (${excerpt(models.join(", "))}). ${remedy}`,
  );
}

function rowsOf(sources: readonly Source[], { encoding, signal }: DramaEvalSettings): ReturnType<typeof readRows> {
  const expected = [...KNOWN_FIELDS, "question", "qid", "q_type"];
  return readRows(sources, { encoding, signal, expected, maxRowChars: MAX_FILE_CHARS });
}

/** The first readable row of each file. */
async function firstRows(sources: readonly Source[], settings: DramaEvalSettings): Promise<Row[]> {
  const rows: Row[] = [];
  for (const source of sources) {
    if (rows.some(hasQuestion)) break;
    for await (const found of rowsOf([source], settings)) {
      if (!("row" in found)) continue;
      rows.push(found.row);
      break;
    }
  }
  return rows;
}

async function readAll(sources: readonly Source[], settings: DramaEvalSettings): Promise<RowsRead> {
  const read: RowsRead = { name: excerpt(sources.map(({ name }) => name).join(", "), 300), rows: [], unreadable: [] };
  for await (const found of rowsOf(sources, settings)) {
    const { place } = found;
    if ("fault" in found) read.unreadable.push({ id: `row ${place.row}`, place, fault: found.fault });
    else for (const row of expandMap(found.row, place)) read.rows.push(row);
  }
  if (read.rows.length === 0) throw new RecapkitError("no_rows", `${read.name} holds no readable row.`);
  return read;
}

/** Turns a JSON object from ids to captions, or from ids to rows, into its rows. */
function expandMap(row: Row, place: Place): PlacedRow[] {
  const entries = Object.entries(row);
  const isMap =
    entries.length > 0 &&
    !hasKnownField(row) &&
    (entries.every(([, value]) => isRow(value) && hasKnownField(value)) || entries.every(([key]) => /\d/.test(key)));
  if (!isMap) return [{ row, place }];
  return entries.map(([id, value], at) => ({
    row: isRow(value) ? { id, ...value } : { id, caption: value },
    place: { file: place.file, row: place.row + at },
  }));
}
