import { excerpt } from "../../support/text.js";
import { MAX_SAMPLES } from "../statistics/pass-at-k.js";
import type { Predictions, Saved } from "./predictions.js";
import { type Benchmark, type Clip, type Question, questionKey, type Unusable } from "./question.js";

/** The original's `vid` is the clip's id and its times. */
const TIMES = /_[\d:.]+-[\d:.]+$/;

/** A benchmark of the questions that the predictions themselves state. */
export function benchmarkOfPredictions({ saved, unusable }: Predictions, limit = Number.POSITIVE_INFINITY): Benchmark {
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
  return { clips: [...clips.values()], unusable: failed, repeats: [] };
}

/** The annotations' questions of the types that were predicted, each with its predictions, if any. */
export function withPredictions(benchmark: Benchmark, { saved, unusable }: Predictions, isWhole: boolean): Benchmark {
  const types = new Set(saved.map(({ question }) => question.type));
  // A name that two questions share finds neither.
  const byName = new Map<string, Question | undefined>();
  const clips = benchmark.clips.map((clip) => {
    const questions = clip.questions
      .filter(({ question }) => types.has(question.type))
      .map(({ question, place }) => ({ place, question: { ...question, predictions: [] } }));
    for (const { question } of questions) {
      const { id, key } = question;
      for (const name of namesOf({ key, qid: id, question }, [clip.videoId], true))
        byName.set(name, byName.has(name) ? undefined : question);
    }
    return { ...clip, questions };
  });
  const failed = [...benchmark.unusable, ...unusable];
  for (const one of saved) {
    const { vid, qid, place, question: stated } = one;
    const names = namesOf(one, [vid, withoutTimes(vid)], qid === undefined);
    const match = names.map((name) => byName.get(name)).find(Boolean);
    const isSame =
      match && (stated.type === "SUMMARY" || stated.question === "" || sameWords(stated.question, match.question));
    if (isSame && hasOtherLetter(stated, match)) {
      const message = `Its gt is ${stated.answer}, and the annotations have ${excerpt(match.answer)}. They may be of another version.`;
      failed.push({ id: qid ?? vid, place, fault: { cause: "other_answer", message } });
    } else if (isSame) failed.push(...attach(one, match));
    else if (isWhole || match) {
      const message = match
        ? `It asks "${excerpt(stated.question)}", and the annotations have "${excerpt(match.question)}" under its qid.`
        : names.some((name) => byName.has(name))
          ? "Several annotations fit it. Give each question a qid of its own."
          : "No annotation has its question. Check INPUT and --split.";
      failed.push({ id: qid ?? vid, place, fault: { cause: "unknown_question", message } });
    }
  }
  return { ...benchmark, clips, unusable: failed };
}

/** The surest come first. */
function namesOf(
  { key, qid, question: { type, question, options } }: Pick<Saved, "key" | "qid" | "question">,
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

function attach({ prediction, place }: Saved, { id, predictions = [] }: Question): Unusable[] {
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

/** The options were then in another order, or the answer has been corrected. */
function hasOtherLetter({ answer: saved }: Saved["question"], { answer }: Question): boolean {
  return [saved, answer].every((text) => /^[A-J]$/.test(text)) && saved !== answer;
}

function sameWords(a: string, b: string): boolean {
  return a.replace(/\s+/g, "") === b.replace(/\s+/g, "");
}
