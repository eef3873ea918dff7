import { MAX_SAMPLES } from "../../evaluation/statistics/pass-at-k.js";
import type { Fault } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import type { PredictionRow, Predictions } from "./predictions.js";
import {
  type Benchmark,
  type Clip,
  type Question,
  questionKey,
  type SourcedQuestion,
  type UnusableRow,
} from "./question.js";

/** The original's `vid` is the clip's id and its times. */
const TIMES = /_[\d:.]+-[\d:.]+$/;

/** A benchmark of the questions that the predictions themselves state. */
export function benchmarkFromPredictions(
  { saved, unusable }: Predictions,
  limit = Number.POSITIVE_INFINITY,
): Benchmark {
  const cuts = new Map<string, Set<string>>();
  for (const { vid } of saved) cuts.set(withoutTimes(vid), (cuts.get(withoutTimes(vid)) ?? new Set()).add(vid));
  const clips = new Map<string, Clip>();
  const questions = new Map<string, Question>();
  const failed = [...unusable];
  for (const one of saved) {
    const { vid, qid, place, question: stated } = one;
    // Where several cuts share a name, it is a drama's and not a clip's.
    const videoId = !one.key && cuts.get(withoutTimes(vid))?.size === 1 ? withoutTimes(vid) : vid;
    const key = one.key ?? questionKey(videoId, stated.type, qid, stated.question, stated.options);
    const id = qid ?? (stated.type === "SUMMARY" ? `${videoId}:summary` : `row ${place.row}`);
    if (stated.answer === "") {
      failed.push({
        id,
        place,
        fault: {
          cause: "no_answer",
          message: "It has no gt. Name the annotations as INPUT, and this file with --predictions.",
        },
      });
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
    failed.push(...attach(one, question));
  }
  return { clips: [...clips.values()], unusable: failed, repeats: [], rejected: [] };
}

/** The annotations' questions of the types that were predicted, each with its predictions, if any. */
export function attachPredictions(benchmark: Benchmark, { saved, unusable }: Predictions, isWhole: boolean): Benchmark {
  const types = new Set(saved.map(({ question }) => question.type));
  const isPredicted = ({ question }: SourcedQuestion): boolean => types.has(question.type);
  const clips = benchmark.clips.map((clip) => ({
    ...clip,
    questions: clip.questions
      .filter(isPredicted)
      .map((asked): SourcedQuestion => ({ ...asked, question: { ...asked.question, predictions: [] } })),
  }));
  const rejected = benchmark.rejected.filter(isPredicted);
  const byName = byNames(
    clips.flatMap(({ videoId, questions }) => questions.map((asked) => [videoId, asked] as const)),
  );
  const rejectedNames = byNames(rejected.map((asked) => [asked.videoId, asked] as const));
  const failed = [...benchmark.unusable, ...unusable];
  for (const one of saved) {
    const { vid, qid, place } = one;
    const names = namesOf(one, [vid, withoutTimes(vid)], qid === undefined);
    const surest = names.find((name) => byName.get(name) || rejectedNames.has(name));
    const match = surest === undefined ? undefined : byName.get(surest);
    // The question is counted as skipped.
    if (surest !== undefined && !byName.has(surest)) continue;
    const message = names.some((name) => byName.has(name))
      ? "Several annotations fit it. Give each question a qid of its own."
      : "No annotation has its question. Check INPUT and --split.";
    const fault = match ? mismatchOf(one.question, match) : { cause: "unknown_question", message };
    if (match && !fault) failed.push(...attach(withoutStaleVerdict(one, match), match.question));
    else if (fault && (isWhole || match)) failed.push({ id: qid ?? vid, place, fault });
  }
  return { ...benchmark, clips, rejected, unusable: failed };
}

/** A name that two questions share finds neither. */
function byNames(
  questions: readonly (readonly [videoId: string, SourcedQuestion])[],
): Map<string, SourcedQuestion | undefined> {
  const byName = new Map<string, SourcedQuestion | undefined>();
  for (const [videoId, asked] of questions) {
    const { id: qid, key } = asked.question;
    const forms = [asked.question, { ...asked.question, ...asked.unedited }];
    for (const name of new Set(forms.flatMap((question) => namesOf({ key, qid, question }, [videoId], true))))
      byName.set(name, byName.has(name) ? undefined : asked);
  }
  return byName;
}

/** Why a prediction is no answer to the question that it names. */
function mismatchOf(stated: PredictionRow["question"], { question, unedited }: SourcedQuestion): Fault | undefined {
  const asks = (text = ""): boolean =>
    stated.type === "SUMMARY" || stated.question === "" || sameWords(stated.question, text);
  const offers = (options: string[] = []): boolean => sameWords(stated.options.join(), options.join());
  const isOfOldOptions = unedited && stated.options.length > 0 && !offers(question.options) && offers(unedited.options);
  if (isOfOldOptions || (unedited && !asks(question.question) && asks(unedited.question)))
    return {
      cause: "edited_in_review",
      message: "It answers the question as that was before an edit in review. Generate it again.",
    };
  if (!asks(question.question))
    return {
      cause: "unknown_question",
      message: `It asks "${excerpt(stated.question)}", and the annotations have "${excerpt(question.question)}" under its qid.`,
    };
  // After a correction the saved gt is the old one, and the letters still mean the same.
  const isCorrected = unedited && (offers(question.options) || stated.answer === (unedited.answer ?? stated.answer));
  if (isCorrected || !hasOtherLetter(stated, question)) return undefined;
  return {
    cause: "other_answer",
    message: `Its gt is ${stated.answer}, and the annotations have ${excerpt(question.answer)}. They may be of another version.`,
  };
}

/** A saved verdict on an answer that was since corrected says nothing, so the prediction is judged again. */
function withoutStaleVerdict(one: PredictionRow, { question, unedited }: SourcedQuestion): PredictionRow {
  const isStale = unedited && !sameWords(one.question.answer || (unedited.answer ?? ""), question.answer);
  return isStale && "generation" in one.prediction
    ? { ...one, prediction: { ...one.prediction, judged: undefined } }
    : one;
}

/** The surest come first. */
function namesOf(
  { key, qid, question: { type, question, options } }: Pick<PredictionRow, "key" | "qid" | "question">,
  videoIds: readonly string[],
  byText: boolean,
): string[] {
  const inClip = (...parts: unknown[]): unknown[][] => videoIds.map((videoId) => [videoId, ...parts]);
  const names =
    type === "SUMMARY"
      ? inClip(type)
      : [
          ...(qid === undefined ? [] : [...inClip("qid", qid), [null, "qid", qid]]),
          ...(byText ? [...inClip("text", question, options), ...inClip("text", question)] : []),
        ];
  return [...(key ? [key] : []), ...names.map((name) => JSON.stringify(name))];
}

function attach({ prediction, place }: PredictionRow, { id, predictions = [] }: Question): UnusableRow[] {
  if (predictions.length >= MAX_SAMPLES)
    return [
      {
        id,
        place,
        fault: { cause: "too_large", message: `Its question has over ${MAX_SAMPLES} predictions, which is the limit.` },
      },
    ];
  predictions.push(prediction);
  return [];
}

function withoutTimes(vid: string): string {
  return vid.replace(TIMES, "");
}

/** The options were then in another order, or the annotations have been corrected. */
function hasOtherLetter({ answer: saved }: PredictionRow["question"], { answer }: Question): boolean {
  return [saved, answer].every((text) => /^[A-J]$/.test(text)) && saved !== answer;
}

function sameWords(a: string, b: string): boolean {
  return a.replace(/\s+/g, "") === b.replace(/\s+/g, "");
}
