import type { Place } from "../../datasets/rows.js";
import type { Generation } from "../../jobs/calls/sampler.js";
import type { Fault } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import type { Clip as Cut } from "../annotations/clip.js";
import type { Language } from "../language.js";
import type { TaskType } from "../task/task-type.js";
import type { FrameForm } from "./options.js";

/** What a model was shown for one answer, as `samples.jsonl` has it. */
export interface VideoInput {
  as: FrameForm | "nothing";
  frames: number;
  /** What the paper would have shown. */
  paper_frames: number;
  /** By the server's count of the prompt; `unknown` where it gives none. */
  arrived: "yes" | "partly" | "no" | "unknown";
}

/** An answer that an earlier run saved. */
export interface Prediction {
  generation: Generation;
  shown?: VideoInput;
  /** What the original's judge said of it. */
  judged?: { by: string; reply: string };
}

/** A sample that failed in the run that saved it is still that failure. */
export type SavedSample = Prediction | { fault: Fault };

export interface Question {
  id: string;
  key: string;
  type: TaskType;
  /** For a summary, the request. */
  question: string;
  options: string[];
  /** For a summary, a short synopsis where there is one, else the caption. */
  answer: string;
  /** The `<caption>` block that judges are shown. */
  caption: string | undefined;
  /** M-Drama's content category. */
  category: string | null;
  language: Language;
  /** Absent where answers are to be generated. */
  predictions?: SavedSample[];
}

/** A clip's questions, each with where it stands in the input. */
export interface Clip {
  videoId: string;
  /** By its annotations. */
  seconds: number | undefined;
  cut?: Cut;
  questions: SourcedQuestion[];
}

export interface SourcedQuestion {
  question: Question;
  place: Place;
  /** Where it was edited in review: what the annotations themselves have, if they are sound. */
  unedited?: Partial<Pick<Question, "question" | "options" | "answer">>;
}

export interface UnusableRow {
  id: string;
  place: Place;
  fault: Fault;
}

export interface Benchmark {
  clips: Clip[];
  unusable: UnusableRow[];
  /** Rows that repeat an earlier one. */
  repeats: { id: string; place: Place }[];
  /** Questions that were rejected in review. */
  rejected: (SourcedQuestion & { videoId: string })[];
}

/** Names a question in any file and any run. A clip has one summary, however it is asked for. */
export function questionKey(
  videoId: string,
  type: TaskType,
  qid: string | undefined,
  question: string,
  options: string[] = [],
): string {
  const asked = type === "SUMMARY" ? [] : [question.replace(/\s+/g, " "), qid ?? options];
  return hashOf([videoId, type, ...asked]).slice(0, 16);
}
