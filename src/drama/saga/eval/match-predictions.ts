import { MAX_SAMPLES } from "../../../evaluation/statistics/pass-at-k.js";
import type { Fault } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import { type Benchmark, type Clip, itemKey, type Question, type SourcedQuestion } from "../../eval/question.js";
import type { PredictionRow, Predictions } from "./read-predictions.js";

/** In the SAGA paper's prediction files, `vid` is a clip's id plus its time range, and `gt` is the gold answer. */
const TIME_RANGE = /_[\d:.]+-[\d:.]+$/;
const TOO_MANY_PREDICTIONS = {
  cause: "too_large",
  message: `Its question has over ${MAX_SAMPLES} predictions, which is the limit.`,
};
const NO_GOLD = {
  cause: "no_answer",
  message: "It has no gt. Name the annotations as INPUT, and this file with --predictions.",
};

/** Builds a benchmark from predictions alone, using the question and gold answer that each row states. */
export function benchmarkFromPredictions(
  { saved, unusable }: Predictions,
  limit = Number.POSITIVE_INFINITY,
): Benchmark {
  const vidsById = new Map<string, Set<string>>();
  for (const { vid } of saved)
    vidsById.set(withoutTimeRange(vid), (vidsById.get(withoutTimeRange(vid)) ?? new Set()).add(vid));
  const clips = new Map<string, Clip>();
  const questions = new Map<string, Question>();
  const failed = [...unusable];
  for (const row of saved) {
    const { vid, qid, place, question: stated } = row;
    // If several time ranges share an id, the id names a whole drama, and the range is needed to name the clip.
    const videoId = !row.key && vidsById.get(withoutTimeRange(vid))?.size === 1 ? withoutTimeRange(vid) : vid;
    const key = row.key ?? itemKey(videoId, stated.type, qid, stated.question, stated.options);
    const id = qid ?? (stated.type === "SUMMARY" ? `${videoId}:summary` : `row ${place.row}`);
    if (stated.answer === "") {
      failed.push({ id, place, fault: NO_GOLD });
      continue;
    }
    let question = questions.get(key);
    if (!question) {
      if (questions.size >= limit) continue;
      question = { ...stated, id, key, predictions: [] };
      questions.set(key, question);
      const clip = clips.get(videoId) ?? { videoId, seconds: undefined, questions: [] };
      clips.set(videoId, clip);
      clip.questions.push({ question, place });
    }
    failed.push(...attachOrFail(row, question));
  }
  return { clips: [...clips.values()], unusable: failed, repeats: [], rejected: [] };
}

/**
 * Attaches predictions to the annotations' questions, and keeps only the types of question that were predicted. A
 * prediction with no question is a fault only if the benchmark `isComplete`, that is, not cut by `--limit`.
 */
export function attachPredictions(
  benchmark: Benchmark,
  { saved, unusable }: Predictions,
  isComplete: boolean,
): Benchmark {
  const types = new Set(saved.map(({ question }) => question.type));
  const isPredicted = ({ question }: SourcedQuestion): boolean => types.has(question.type);
  const clips = benchmark.clips.map((clip) => ({
    ...clip,
    questions: clip.questions
      .filter(isPredicted)
      .map((sourced): SourcedQuestion => ({ ...sourced, question: { ...sourced.question, predictions: [] } })),
  }));
  const rejected = benchmark.rejected.filter(isPredicted);
  const byKey = indexByKeys(clips.flatMap(({ videoId, questions }) => questions.map((one) => ({ ...one, videoId }))));
  const rejectedKeys = indexByKeys(rejected);
  const failed = [...benchmark.unusable, ...unusable];
  for (const row of saved) {
    const { vid, qid, place } = row;
    const keys = lookupKeys(row, [vid, withoutTimeRange(vid)], qid === undefined);
    const bestKey = keys.find((lookupKey) => byKey.get(lookupKey) || rejectedKeys.has(lookupKey));
    const match = bestKey === undefined ? undefined : byKey.get(bestKey);
    // The question was rejected in review, and is counted as skipped.
    if (bestKey !== undefined && !byKey.has(bestKey)) continue;
    const message = keys.some((lookupKey) => byKey.has(lookupKey))
      ? "Several annotations fit it. Give each question a qid of its own."
      : "No annotation has its question. Check INPUT and --split.";
    const fault = match ? findMismatch(row.question, match) : { cause: "unknown_question", message };
    if (match && !fault) failed.push(...attachOrFail(withoutStaleVerdict(row, match), match.question));
    else if (fault && (isComplete || match)) failed.push({ id: qid ?? vid, place, fault });
  }
  return { ...benchmark, clips, rejected, unusable: failed };
}

/** Indexes questions by each of their lookup keys. A key that two questions share maps to undefined. */
function indexByKeys(questions: (SourcedQuestion & { videoId: string })[]): Map<string, SourcedQuestion | undefined> {
  const byKey = new Map<string, SourcedQuestion | undefined>();
  for (const { videoId, ...sourced } of questions) {
    const { id: qid, key } = sourced.question;
    const forms = [sourced.question, { ...sourced.question, ...sourced.unedited }];
    for (const lookupKey of new Set(forms.flatMap((question) => lookupKeys({ key, qid, question }, [videoId], true))))
      byKey.set(lookupKey, byKey.has(lookupKey) ? undefined : sourced);
  }
  return byKey;
}

/** Returns a fault if the prediction's `stated` question is not the annotation's. `unedited` has its values before review. */
function findMismatch(stated: PredictionRow["question"], { question, unedited }: SourcedQuestion): Fault | undefined {
  const hasQuestion = (text = ""): boolean =>
    stated.type === "SUMMARY" || stated.question === "" || equalIgnoringSpaces(stated.question, text);
  const hasOptions = (options: string[] = []): boolean => equalIgnoringSpaces(stated.options.join(), options.join());
  const hasOldOptions =
    unedited && stated.options.length > 0 && !hasOptions(question.options) && hasOptions(unedited.options);
  if (hasOldOptions || (unedited && !hasQuestion(question.question) && hasQuestion(unedited.question)))
    return {
      cause: "edited_in_review",
      message: "The question was edited in review after this prediction was made. Generate it again.",
    };
  if (!hasQuestion(question.question))
    return {
      cause: "unknown_question",
      message: `It asks "${excerpt(stated.question)}", and the annotations have "${excerpt(question.question)}" under its qid.`,
    };
  // If a reviewer corrected only the answer, the saved gt is expected to differ, so the prediction is accepted.
  const isCorrected =
    unedited && (hasOptions(question.options) || stated.answer === (unedited.answer ?? stated.answer));
  if (isCorrected || !hasOtherGoldLetter(stated, question)) return undefined;
  return {
    cause: "other_answer",
    message: `Its gt is ${stated.answer}, and the annotations have ${excerpt(question.answer)}. They may be of another version.`,
  };
}

/** Drops a saved verdict whose gold answer has since been corrected, so that the prediction is judged again. */
function withoutStaleVerdict(row: PredictionRow, { question, unedited }: SourcedQuestion): PredictionRow {
  const isStale = unedited && !equalIgnoringSpaces(row.question.answer || (unedited.answer ?? ""), question.answer);
  return isStale && "generation" in row.prediction
    ? { ...row, prediction: { ...row.prediction, judged: undefined } }
    : row;
}

/** Lists the keys by which a prediction can be matched to a question, the most reliable first. */
function lookupKeys(
  { key, qid, question: { type, question, options } }: Pick<PredictionRow, "key" | "qid" | "question">,
  videoIds: readonly string[],
  byText: boolean,
): string[] {
  const inClip = (...parts: unknown[]): unknown[][] => videoIds.map((videoId) => [videoId, ...parts]);
  const keys =
    type === "SUMMARY"
      ? inClip(type)
      : [
          ...(qid === undefined ? [] : [...inClip("qid", qid), [null, "qid", qid]]),
          ...(byText ? [...inClip("text", question, options), ...inClip("text", question)] : []),
        ];
  return [...(key ? [key] : []), ...keys.map((lookupKey) => JSON.stringify(lookupKey))];
}

function attachOrFail({ prediction, place }: PredictionRow, { id, predictions = [] }: Question): Benchmark["unusable"] {
  if (predictions.length >= MAX_SAMPLES) return [{ id, place, fault: TOO_MANY_PREDICTIONS }];
  predictions.push(prediction);
  return [];
}

function withoutTimeRange(vid: string): string {
  return vid.replace(TIME_RANGE, "");
}

/** Different gold letters mean that the options were in another order, or that the annotations have been corrected. */
function hasOtherGoldLetter({ answer: saved }: PredictionRow["question"], { answer }: Question): boolean {
  return [saved, answer].every((text) => /^[A-J]$/.test(text)) && saved !== answer;
}

function equalIgnoringSpaces(a: string, b: string): boolean {
  return a.replace(/\s+/g, "") === b.replace(/\s+/g, "");
}
