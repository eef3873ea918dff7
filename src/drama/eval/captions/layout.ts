import { field, fieldKey, isRow, type Row } from "../../../datasets/rows.js";
import { RecapkitError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import { ID_FIELDS } from "../../graph/schema.js";
import type { DramaEvalSettings } from "../options.js";

const names = (list: string): string[] => list.trim().split(/\s+/);

// The dotted paths are DREAM-1K's, in the layouts of Tarsier and of Tarsier2. Earlier names win.
const IDS = [
  ...ID_FIELDS,
  ...names("idx index sample_id image_id uid key video video_name video_file video_path file_name clip"),
];
const REFERENCES = names(`
  reference reference_caption reference_text references ref ref_caption ground_truth ground_truth_caption gt gt_caption
  gold gold_caption true_caption human_caption target label text.response messages.-1.content.-1.reference`);
const PREDICTIONS = names(`
  prediction predicted_caption prediction_caption predicted predictions pred pred_caption candidate candidate_caption
  hypothesis generated_caption generated_text generated generation model_caption model_output model_response output
  completion text.prediction messages.-1.content.-1.text`);
/** These hold the reference, unless another field does. Otherwise they hold the prediction. */
const CAPTIONS = names("caption captions description summary text answer response");
export const EVENTS = names("events reference_events gt_events extra_info.events");
export const CATEGORIES = names("category task_type dataset subset source domain genre");
export const KNOWN_FIELDS = [...IDS, ...REFERENCES, ...PREDICTIONS, ...CAPTIONS, ...EVENTS, ...CATEGORIES];

const QUESTION_FIELDS = ["question", "qid", "q_type"];

/** The fields that hold an id and a caption. They are chosen for a whole file, so a blank cell changes no meaning. */
export interface Layout {
  id: string | undefined;
  caption: string | undefined;
}

type FieldFlags = Pick<DramaEvalSettings, "idField" | "referenceField" | "predictionField">;

/** Whether a row has this field, even if it is blank. */
function hasField(row: Row, path: string): boolean {
  if (path.includes(".")) return field(row, path) !== undefined;
  const key = Object.keys(row).find((name) => fieldKey(name) === fieldKey(path));
  return key !== undefined && !isRow(row[key]);
}

export function hasQuestion(row: Row): boolean {
  return QUESTION_FIELDS.some((name) => hasField(row, name));
}

/** Whether a row is of SAGA's prediction files, whose summaries have no question and are for a judge. */
export function isSagaPrediction(row: Row): boolean {
  return hasQuestion(row) || (hasField(row, "vid") && hasField(row, "pred"));
}

/** Whether any of a row's fields has a known meaning. */
export function hasKnownField(row: Row): boolean {
  return KNOWN_FIELDS.some((name) => hasField(row, name));
}

/** Chooses the fields of the references and of the predictions, which may be the same rows. */
export function chooseLayouts(references: Row[], predictions: Row[], flags: FieldFlags): [Layout, Layout] {
  const { idField, referenceField, predictionField } = flags;
  const present = (rows: Row[], paths: readonly string[]): string[] =>
    paths.filter((path) => rows.some((row) => hasField(row, path)));
  const choose = (rows: Row[], flag: string | undefined, own: string[], taken = ""): string | undefined =>
    present(rows, flag ? [flag] : [...own, ...CAPTIONS].filter((path) => fieldKey(path) !== fieldKey(taken)))[0];
  const reference = choose(references, referenceField, REFERENCES, references === predictions ? predictionField : "");
  // A file of predictions may repeat the reference under its own name, so any other field comes first.
  const prediction =
    choose(predictions, predictionField, PREDICTIONS, reference) ??
    (references === predictions ? undefined : choose(predictions, predictionField, PREDICTIONS));
  const [ours, theirs] = [references, predictions].map((rows) => present(rows, idField ? [idField, ...IDS] : IDS));
  if (idField && ours[0] !== idField && theirs[0] !== idField) throw missingField("id", references, "The input");
  const shared = idField ? undefined : ours.find((name) => theirs.includes(name));
  return [
    { id: shared ?? ours[0], caption: reference },
    { id: shared ?? theirs[0], caption: prediction },
  ];
}

export function missingField(role: "id" | "reference" | "prediction", rows: readonly Row[], file: string): Error {
  const fields = excerpt([...new Set(rows.slice(0, 100).flatMap(Object.keys))].join(", "), 200);
  const remedy =
    role === "prediction"
      ? "Name the field with --prediction-field, or give another file with --predictions FILE, or --model to test a model."
      : `Name the field with --${role}-field.`;
  return new RecapkitError("bad_format", `${file} holds no ${role}s: its fields are ${fields}. ${remedy}`);
}
