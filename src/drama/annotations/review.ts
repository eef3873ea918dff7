import type { RowReview } from "../../datasets/review/decisions.js";
import { nameOf, type ReviewKind, type RowIdentity, unspaced } from "../../datasets/review/review-kind.js";
import { fieldKey, type Row } from "../../datasets/rows.js";
import { LETTERS, optionText } from "../../evaluation/answers/candidates.js";
import { RowError } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { excerpt } from "../../support/text.js";
import { CLIP_FIELDS, spanOf, textIn, urlOf } from "./clip.js";
import { ifUsable } from "./if-usable.js";
import { readAnnotations } from "./read-annotations.js";
import { taskOf } from "./task.js";

/** Edits are named after these columns; options stand one to a line. */
const EDITABLE = ["question", "candidates", "answer", "thinking"];
/** `drama build` ends a clip's id with a hash of its footage, which no renaming or reordering changes. */
const FOOTAGE_MARK = /_\d{3,}_([0-9a-f]{6})$/;

/** Annotations under review. */
export const QUESTION: ReviewKind = {
  name: "question",
  identify: questionIdentity,
  partsOf(row) {
    const { question, options, thinking } = statedIn(row);
    const bases = { question, thinking, candidates: options, answer: [question, options] };
    return Object.fromEntries(Object.entries(bases).map(([field, basis]) => [field, nameOf(field, basis)]));
  },
  read: readAnnotations,
};

/** A row's source is its question on its footage, whatever its ids, its answer or the order of its options. */
export function questionIdentity(row: Row): RowIdentity {
  const key = questionKey(row);
  const [qid, videoId] = [textIn(row, ["qid"]), textIn(row, CLIP_FIELDS.id)];
  const { question, options, answer, thinking } = statedIn(row);
  const [url, span] = [ifUsable(urlOf, row), ifUsable(spanOf, row)];
  const times = span && [span.start, span.end].map((seconds) => Math.round(seconds * 100));
  const mark = FOOTAGE_MARK.exec(videoId ?? "")?.[1];
  const caption = nameOf(textIn(row, ["caption"]));
  // An id may pass to other footage, so it counts only with its caption.
  const footages = [
    mark && ["mark", mark, times],
    url && times && ["cut", url, times],
    ["id", videoId, caption],
  ].filter(Boolean);
  const onFootage = (...parts: unknown[]): string[] => footages.map((footage) => nameOf(footage, ...parts));
  const choices = options.map(optionText).sort();
  const right = options.length > 0 ? optionText(options[LETTERS.indexOf(answer)]) : answer;
  // These match a built question whose video was cut at another height or other times, and perhaps renamed too.
  const recut = (): string[] => [
    nameOf("story", times, caption, question),
    nameOf("upload", url, question, right),
    nameOf("asked", question, right, thinking),
  ];
  return {
    key,
    ownId: qid,
    names: {
      content: [nameOf(key, footages), ...onFootage("content", nameOf(question, options, answer, thinking))],
      source: [...onFootage("choices", question, choices), ...onFootage("question", question)],
      similar: [
        ...(mark ? recut() : []),
        // A question that was reworded.
        ...(qid ? onFootage("qid", mark ? qid.replace(videoId as string, "") : qid) : []),
        nameOf("ids", qid, videoId, qid ? null : question),
      ],
    },
  };
}

/** What a row asks and answers, less its spacing. A faulty row has no options. */
function statedIn(row: Row): { question: string; options: string[]; answer: string; thinking: string } {
  const task = ifUsable(taskOf, row);
  const [question, answer, thinking] = ["question", "answer", "thinking"].map((name) =>
    unspaced(textIn(row, [name]) ?? ""),
  );
  const options = task?.options.map(unspaced) ?? [];
  return { question, thinking, options, answer: task?.type === "MC" ? task.answer : answer };
}

/** The same in every config and format of a dataset, and another once the row asks, reasons or answers otherwise. Stored. */
export function questionKey(row: Row): string {
  const [qid, videoId] = [textIn(row, ["qid"]), textIn(row, CLIP_FIELDS.id)];
  const task = ifUsable(taskOf, row);
  const asked = task
    ? [task.question, task.options, task.answer]
    : [textIn(row, ["question"]), textIn(row, ["answer"])];
  return hashOf([qid, videoId, textIn(row, ["thinking"]), ...asked]).slice(0, 24);
}

export function withEditedQuestion(row: Row, edits: RowReview["edits"]): Row {
  const names = Object.keys(edits);
  if (names.length === 0) return row;
  const unknown = names.find((name) => !EDITABLE.includes(name));
  if (unknown !== undefined) throw new RowError("bad_edit", `It has no "${excerpt(unknown)}" to edit.`);
  // An answer that is written as its option's text would not survive an edit of that option.
  const letter = names.includes("candidates") ? ifUsable(taskOf, row)?.answer : undefined;
  const replaced = [...names, ...(names.includes("candidates") ? ["options"] : []), ...(letter ? ["answer"] : [])];
  const kept = Object.entries(row).filter(([name]) => !replaced.includes(fieldKey(name)));
  const candidates = edits.candidates?.split("\n").filter((line) => line.trim() !== "");
  return {
    ...Object.fromEntries(kept),
    ...(letter && { answer: letter }),
    ...edits,
    ...(candidates && { candidates }),
  };
}
