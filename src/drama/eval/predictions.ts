import { z } from "zod";
import { readRows } from "../../datasets/read-rows.js";
import { describeFields, field, firstField, type Place, type Row, structured } from "../../datasets/rows.js";
import type { Source } from "../../datasets/source.js";
import { readCandidates } from "../../evaluation/answers/candidates.js";
import { faultOf, RecapkitError, RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { CLIP_FIELDS, textIn } from "../annotations/clip.js";
import { captionOf } from "../graph/extract/extract-graph.js";
import { isChinese } from "../language.js";
import { namedTaskType, taskTypeOf } from "../task/task-type.js";
import { FRAME_FORMS } from "./options.js";
import type { Question, SavedSample, UnusableRow } from "./question.js";

const PREDICTION_FIELDS = ["pred", "prediction"];
/** The original saves a whole run as one JSON value. */
const MAX_FILE_CHARS = 500 * 2 ** 20;

const shown = z.object({
  as: z.enum([...FRAME_FORMS, "nothing"]),
  frames: z.number(),
  paper_frames: z.number(),
  arrived: z.enum(["yes", "partly", "no", "unknown"]),
});

const failure = z.object({ cause: z.string().regex(/^[a-z][a-z_]*$/), message: z.string() });
const NO_PRED = {
  cause: "no_prediction",
  message: "It has no text as pred. Generate it again, with one row for each sample.",
};

/** One saved answer, with what its own row says of the question. */
export interface PredictionRow {
  place: Place;
  vid: string;
  qid: string | undefined;
  /** Our own files have it, since their qid may be only a row's number. */
  key: string | undefined;
  question: Omit<Question, "id" | "key">;
  prediction: SavedSample;
}

export interface Predictions {
  saved: PredictionRow[];
  unusable: UnusableRow[];
}

export async function readPredictions(
  sources: readonly Source[],
  options: { encoding: string; signal?: AbortSignal },
): Promise<Predictions> {
  const found: Predictions = { saved: [], unusable: [] };
  const expected = [...PREDICTION_FIELDS, ...CLIP_FIELDS.id, "gt", "qid", "question", "q_type"];
  for await (const input of readRows(sources, { ...options, expected, maxRowChars: MAX_FILE_CHARS })) {
    const { place } = input;
    const id = ("row" in input && textIn(input.row, ["qid", ...CLIP_FIELDS.id])) || `row ${place.row}`;
    if ("row" in input && place.row === 1 && predictionIn(input.row) === undefined && !field(input.row, "verdict"))
      throw new RecapkitError(
        "bad_format",
        `${place.file} holds no predictions: its fields are ${describeFields(input.row)}, and pred is needed. Give --model to test a model, or --predictions FILE to score saved answers.`,
      );
    try {
      if ("fault" in input) found.unusable.push({ id, place, fault: input.fault });
      else found.saved.push(savedIn(input.row, place));
    } catch (error) {
      found.unusable.push({ id, place, fault: faultOf(error) });
    }
  }
  if (found.saved.length + found.unusable.length === 0)
    throw new RecapkitError("no_rows", `${sources.map(({ name }) => name).join(", ")} holds no predictions.`);
  return found;
}

/** An empty prediction is one all the same. */
function predictionIn(row: Row): unknown {
  const name = Object.keys(row).find((key) => PREDICTION_FIELDS.includes(key.trim().toLowerCase()));
  return name === undefined ? undefined : row[name];
}

function savedIn(row: Row, place: Place): PredictionRow {
  const [vid, qid, whole] = [CLIP_FIELDS.id, ["qid"], ["question"]].map((names) => textIn(row, names));
  // The question may be saved as it was asked, with its options.
  const [asked, listed] = whole?.split(/\sOptions: ?\[(?=\(?A\b)/) ?? [];
  if ((vid ?? qid) === undefined)
    throw new RowError("bad_video_id", "It has neither vid nor qid, so its question is unknown.");
  const gold = textIn(row, ["gt", "answer"]) ?? "";
  const type = namedTaskType(textIn(row, ["q_type"])) ?? ((qid ?? asked) ? taskTypeOf([], gold) : "SUMMARY");
  const written = textIn(row, ["caption"]) ?? (type === "SUMMARY" ? gold : undefined);
  const caption = written && captionOf(written);
  const language = textIn(row, ["language"]) ?? (isChinese(caption ?? asked ?? gold) ? "zh" : "en");
  return {
    place,
    qid,
    vid: (vid ?? qid) as string,
    key: textIn(row, ["item_key"]),
    question: {
      type,
      question: asked?.trim() ?? "",
      answer: type === "SUMMARY" ? captionOf(gold) : gold,
      caption,
      options: readCandidates(
        firstField(row, ["candidates", "options"])?.value ?? listed?.replace(/\]$/, "").split(/; (?=\(?[B-J][.):])/),
      ),
      category: textIn(row, ["task_type"]) ?? null,
      language: language === "zh" ? "zh" : "en",
    },
    prediction: sampleIn(row),
  };
}

function sampleIn(row: Row): SavedSample {
  const response = predictionIn(row);
  if (typeof response !== "string" && typeof response !== "number") {
    const earlier = failure.safeParse(structured(row.failure)).data;
    if (!earlier) return { fault: NO_PRED };
    return { fault: { ...earlier, message: `In the run that saved it: ${excerpt(earlier.message, 300)}` } };
  }
  const [prompt, completion] = ["prompt", "completion"].map((side) => Number(field(row, `usage.${side}_tokens`)));
  const reviewer = textIn(row, ["reviewer"]);
  return {
    generation: {
      response: String(response),
      isCutOff: field(row, "finish_reason") === "length",
      tokens: prompt > 0 && completion >= 0 ? { prompt, completion } : undefined,
    },
    shown: shown.safeParse(structured(row.shown)).data,
    judged: reviewer === undefined ? undefined : { by: reviewer, reply: String(field(row, "response") ?? "") },
  };
}
