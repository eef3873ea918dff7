import { z } from "zod";
import { readRows } from "../../../datasets/read-rows.js";
import { describeFields, field, firstField, type Place, parseIfJson, type Row } from "../../../datasets/rows.js";
import type { Source } from "../../../datasets/source.js";
import { readCandidates } from "../../../evaluation/answers/candidates.js";
import { RecapkitError, RowError, rowFaultOrThrow } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import { CLIP_FIELDS, readText } from "../../annotations/clip.js";
import { type Benchmark, type Question, type SavedSample, videoInputSchema } from "../../eval/question.js";
import { unwrapCaption } from "../../graph/extract/extract-graph.js";
import { isChinese } from "../../language.js";
import { inferTaskType, parseTaskType } from "../../task/task-type.js";

const PREDICTION_FIELDS = ["pred", "prediction"];
/** SAGA saves a whole run as one JSON value. */
export const MAX_FILE_CHARS = 500 * 2 ** 20;

const failureSchema = z.object({ cause: z.string().regex(/^[a-z][a-z_]*$/), message: z.string() });
const NO_PRED = {
  cause: "no_prediction",
  message: "It has no text as pred. Generate it again, with one row for each sample.",
};

/** One saved prediction, with what its row says about the question. */
export interface PredictionRow {
  place: Place;
  vid: string;
  qid: string | undefined;
  /** The question's key. recapkit's own `samples.jsonl` has it, since its qid may be only a row number. */
  key: string | undefined;
  question: Omit<Question, "id" | "key">;
  prediction: SavedSample;
}

export interface Predictions {
  saved: PredictionRow[];
  unusable: Benchmark["unusable"];
}

/** Reads SAGA's prediction files, or the `samples.jsonl` of an earlier evaluation. */
export async function readPredictions(
  sources: readonly Source[],
  options: { encoding: string; signal?: AbortSignal },
): Promise<Predictions> {
  const found: Predictions = { saved: [], unusable: [] };
  const expected = [...PREDICTION_FIELDS, ...CLIP_FIELDS.id, "gt", "qid", "question", "q_type"];
  for await (const input of readRows(sources, { ...options, expected, maxRowChars: MAX_FILE_CHARS })) {
    const { place } = input;
    const id = ("row" in input && readText(input.row, ["qid", ...CLIP_FIELDS.id])) || `row ${place.row}`;
    if ("row" in input && place.row === 1 && findPrediction(input.row) === undefined && !field(input.row, "verdict"))
      throw new RecapkitError(
        "bad_format",
        `${place.file} holds no predictions: its fields are ${describeFields(input.row)}, and pred is needed. Give --model to test a model, or --predictions FILE to score saved answers.`,
      );
    try {
      if ("fault" in input) found.unusable.push({ id, place, fault: input.fault });
      else found.saved.push(parsePredictionRow(input.row, place));
    } catch (error) {
      found.unusable.push({ id, place, fault: rowFaultOrThrow(error) });
    }
  }
  if (found.saved.length + found.unusable.length === 0)
    throw new RecapkitError("no_rows", `${sources.map(({ name }) => name).join(", ")} holds no predictions.`);
  return found;
}

/** Unlike `firstField`, this also finds an empty prediction. */
function findPrediction(row: Row): unknown {
  const name = Object.keys(row).find((key) => PREDICTION_FIELDS.includes(key.trim().toLowerCase()));
  return name === undefined ? undefined : row[name];
}

function parsePredictionRow(row: Row, place: Place): PredictionRow {
  const [vid, qid, fullQuestion] = [CLIP_FIELDS.id, ["qid"], ["question"]].map((names) => readText(row, names));
  // The question may be saved as it was asked, with its options.
  const [question, optionsText] = fullQuestion?.split(/\sOptions: ?\[(?=\(?A\b)/) ?? [];
  const inlineOptions = optionsText?.replace(/\]$/, "").split(/; (?=\(?[B-J][.):])/);
  if ((vid ?? qid) === undefined)
    throw new RowError("bad_video_id", "It has neither vid nor qid, so its question is unknown.");
  const gold = readText(row, ["gt", "answer"]) ?? "";
  const type = parseTaskType(readText(row, ["q_type"])) ?? ((qid ?? question) ? inferTaskType([], gold) : "SUMMARY");
  const rawCaption = readText(row, ["caption"]) ?? (type === "SUMMARY" ? gold : undefined);
  const caption = rawCaption && unwrapCaption(rawCaption);
  const language = readText(row, ["language"]) ?? (isChinese(caption ?? question ?? gold) ? "zh" : "en");
  return {
    place,
    qid,
    vid: (vid ?? qid) as string,
    key: readText(row, ["item_key"]),
    question: {
      type,
      question: question?.trim() ?? "",
      answer: type === "SUMMARY" ? unwrapCaption(gold) : gold,
      caption,
      options: readCandidates(firstField(row, ["candidates", "options"])?.value ?? inlineOptions),
      category: readText(row, ["task_type"]) ?? null,
      language: language === "zh" ? "zh" : "en",
    },
    prediction: parseSample(row),
  };
}

function parseSample(row: Row): SavedSample {
  const response = findPrediction(row);
  if (typeof response !== "string" && typeof response !== "number") {
    const earlier = failureSchema.safeParse(parseIfJson(row.failure)).data;
    if (!earlier) return { fault: NO_PRED };
    return { fault: { ...earlier, message: `In the run that saved it: ${excerpt(earlier.message, 300)}` } };
  }
  const [prompt, completion] = ["prompt", "completion"].map((side) => Number(field(row, `usage.${side}_tokens`)));
  const reviewer = readText(row, ["reviewer"]);
  return {
    generation: {
      response: String(response),
      isCutOff: field(row, "finish_reason") === "length",
      tokens: prompt > 0 && completion >= 0 ? { prompt, completion } : undefined,
    },
    shown: videoInputSchema.safeParse(parseIfJson(row.shown)).data,
    judged: reviewer === undefined ? undefined : { by: reviewer, reply: String(field(row, "response") ?? "") },
  };
}
