import type { RowReview } from "../../datasets/review/decisions.js";
import {
  type ReviewKind,
  type RowIdentity,
  stripWhitespace,
  toFingerprint,
} from "../../datasets/review/review-kind.js";
import { fieldKey, type Row } from "../../datasets/rows.js";
import { LETTERS, optionText } from "../../evaluation/answers/candidates.js";
import { RowError } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { excerpt } from "../../support/text.js";
import { CLIP_FIELDS, parseClipSpan, parseUrl, readText } from "./clip.js";
import { readAnnotations } from "./read-annotations.js";
import { parseTask } from "./task.js";
import { tryParse } from "./try-parse.js";

/** The columns that a reviewer may edit. In an edit of `candidates`, each option is one line. */
const EDITABLE = ["question", "candidates", "answer", "thinking"];
/** `drama build` ends a clip's id with a hash of its footage (the video content), which survives renaming and reordering. */
const FOOTAGE_HASH = /_\d{3,}_([0-9a-f]{6})$/;

/** Tells the review system how to read and identify drama question rows. */
export const QUESTION_REVIEW: ReviewKind = {
  name: "question",
  identify: questionIdentity,
  hashFields(row) {
    const { question, options, thinking } = normalisedTask(row);
    const bases = { question, thinking, candidates: options, answer: [question, options] };
    return Object.fromEntries(Object.entries(bases).map(([field, basis]) => [field, toFingerprint(field, basis)]));
  },
  read: readAnnotations,
};

/**
 * Computes the hashes by which a stored review decision finds its row again: `content` (exact), `source` and `similar`
 * (loose). `source` covers only the question and its footage, so it survives new ids, a new answer and shuffled options.
 * Strings such as "mark" and "story" are arbitrary tags that keep the kinds of hash apart.
 */
export function questionIdentity(row: Row): RowIdentity {
  const key = questionKey(row);
  const [qid, videoId] = [readText(row, ["qid"]), readText(row, CLIP_FIELDS.id)];
  const { question, options, answer, thinking } = normalisedTask(row);
  const [url, span] = [tryParse(parseUrl, row), tryParse(parseClipSpan, row)];
  const times = span && [span.start, span.end].map((seconds) => Math.round(seconds * 100));
  const footageHash = FOOTAGE_HASH.exec(videoId ?? "")?.[1];
  const caption = toFingerprint(readText(row, ["caption"]));
  // Up to three ways to identify the footage. An id may be reused for other footage, so it is paired with the caption.
  const footageIds = [
    footageHash && ["mark", footageHash, times],
    url && times && ["cut", url, times],
    ["id", videoId, caption],
  ].filter(Boolean);
  const withEachFootage = (...parts: unknown[]): string[] =>
    footageIds.map((footage) => toFingerprint(footage, ...parts));
  const choices = options.map(optionText).sort();
  const correct = options.length > 0 ? optionText(options[LETTERS.indexOf(answer)]) : answer;
  // These match a built question whose clip was cut again at another resolution or time, and perhaps renamed.
  const recut = (): string[] => [
    toFingerprint("story", times, caption, question),
    toFingerprint("upload", url, question, correct),
    toFingerprint("asked", question, correct, thinking),
  ];
  return {
    key,
    ownId: qid,
    names: {
      content: [
        toFingerprint(key, footageIds),
        ...withEachFootage("content", toFingerprint(question, options, answer, thinking)),
      ],
      source: [...withEachFootage("choices", question, choices), ...withEachFootage("question", question)],
      similar: [
        ...(footageHash ? recut() : []),
        // These match a question that was reworded.
        ...(qid ? withEachFootage("qid", footageHash ? qid.replace(videoId as string, "") : qid) : []),
        toFingerprint("ids", qid, videoId, qid ? null : question),
      ],
    },
  };
}

/** The row's question, options, answer and thinking, with whitespace normalised. A faulty row has no options. */
function normalisedTask(row: Row): { question: string; options: string[]; answer: string; thinking: string } {
  const task = tryParse(parseTask, row);
  const [question, answer, thinking] = ["question", "answer", "thinking"].map((name) =>
    stripWhitespace(readText(row, [name]) ?? ""),
  );
  const options = task?.options.map(stripWhitespace) ?? [];
  return { question, thinking, options, answer: task?.type === "MC" ? task.answer : answer };
}

/** A stored hash of the row's ids, question, thinking and answer. It is the same in every config and format. */
export function questionKey(row: Row): string {
  const [qid, videoId] = [readText(row, ["qid"]), readText(row, CLIP_FIELDS.id)];
  const task = tryParse(parseTask, row);
  const asked = task
    ? [task.question, task.options, task.answer]
    : [readText(row, ["question"]), readText(row, ["answer"])];
  return hashOf([qid, videoId, readText(row, ["thinking"]), ...asked]).slice(0, 24);
}

/** Applies a reviewer's edits to a row. */
export function withEditedQuestion(row: Row, edits: RowReview["edits"]): Row {
  const names = Object.keys(edits);
  if (names.length === 0) return row;
  const unknown = names.find((name) => !EDITABLE.includes(name));
  if (unknown !== undefined) throw new RowError("bad_edit", `It has no "${excerpt(unknown)}" to edit.`);
  // The answer becomes a letter, since an answer given as an option's text would not survive editing that option.
  const letter = names.includes("candidates") ? tryParse(parseTask, row)?.answer : undefined;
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
