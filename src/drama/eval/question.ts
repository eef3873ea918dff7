import { z } from "zod";
import type { Place } from "../../datasets/rows.js";
import type { Generation } from "../../jobs/calls/sampler.js";
import type { RowRef } from "../../jobs/job.js";
import type { Fault } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import type { Clip as SourceSpan } from "../annotations/clip.js";
import type { Language } from "../language.js";
import type { TaskType } from "../task/task-type.js";
import { FRAME_FORMS } from "./options.js";

/** What a model was shown for one answer, as `samples.jsonl` has it. */
export const videoInputSchema = z.object({
  /** The form in which the frames were sent. */
  as: z.enum([...FRAME_FORMS, "nothing"]),
  frames: z.number(),
  /** The number of frames that the SAGA paper's protocol would have shown. */
  paper_frames: z.number(),
  /** Whether the frames reached the model, judged by the server's count of prompt tokens, if it gives one. */
  arrived: z.enum(["yes", "partly", "no", "unknown"]),
});

/** A model's response to one question, newly generated or saved by an earlier run. */
export interface Prediction {
  generation: Generation;
  shown?: z.infer<typeof videoInputSchema>;
  /** The verdict that SAGA's judge script saved with it. */
  judged?: { by: string; reply: string };
}

/** A saved sample is a prediction, or the fault with which it failed. */
export type SavedSample = Prediction | { fault: Fault };

export interface Question {
  /** Shown to the user. */
  id: string;
  /** Pairs the question across runs. */
  key: string;
  type: TaskType;
  /** The question's text, or the request for a summary. */
  question: string;
  options: string[];
  /** The gold answer. For a summary it is the synopsis if there is one, and otherwise the caption. */
  answer: string;
  /** The `<caption>` block that judges are shown. */
  caption: string | undefined;
  /** M-Drama's content category. */
  category: string | null;
  language: Language;
  /** Absent where answers are to be generated. */
  predictions?: SavedSample[];
}

/** A clip and its questions. */
export interface Clip {
  videoId: string;
  /** The clip's length, according to its annotations. It is used only for cost estimates. */
  seconds: number | undefined;
  /** The link and times at which the clip is cut from its source video. */
  cut?: SourceSpan;
  questions: SourcedQuestion[];
}

/** A question, and the place in the input that it came from. */
export interface SourcedQuestion {
  question: Question;
  place: Place;
  /** For a question edited in review, its original fields. Empty if the original row was invalid. */
  unedited?: Partial<Pick<Question, "question" | "options" | "answer">>;
}

/** The questions to evaluate, by clip, and the input rows that were left out. */
export interface Benchmark {
  clips: Clip[];
  unusable: (RowRef & { fault: Fault })[];
  /** Rows that repeat an earlier one. */
  repeats: RowRef[];
  /** Questions that were rejected in review. */
  rejected: (SourcedQuestion & { videoId: string })[];
}

/** Whether a question may have an answer that neither its letter nor a saved verdict settles. */
export function needsJudge({ type, predictions }: Question): boolean {
  return type !== "MC" && (predictions?.some((saved) => "generation" in saved && !saved.judged) ?? true);
}

/** Identifies a question across files and runs. A clip has one summary, however the request is worded. */
export function itemKey(
  videoId: string,
  type: TaskType,
  qid: string | undefined,
  question: string,
  options: string[] = [],
): string {
  const parts = type === "SUMMARY" ? [] : [question.replace(/\s+/g, " "), qid ?? options];
  return hashOf([videoId, type, ...parts]).slice(0, 16);
}
