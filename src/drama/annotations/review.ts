import type { RowReview } from "../../datasets/review/decisions.js";
import { fieldKey, type Row } from "../../datasets/rows.js";
import { faultOf, RowError } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { excerpt } from "../../support/text.js";
import { CLIP_FIELDS, textIn } from "./clip.js";
import { type Task, taskOf } from "./task.js";

/** The `kind` of a decision on an annotation. Its edits are named after these columns; options stand one to a line. */
export const QUESTION = "question";
const EDITABLE = ["question", "candidates", "answer", "thinking"];

/** The same in every config and format of a dataset, and another once the row asks, reasons or answers otherwise. Stored. */
export function questionKey(row: Row): string {
  const [qid, videoId] = [textIn(row, ["qid"]), textIn(row, CLIP_FIELDS.id)];
  const task = soundTask(row);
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
  const letter = names.includes("candidates") ? soundTask(row)?.answer : undefined;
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

function soundTask(row: Row): Task | undefined {
  try {
    return taskOf(row);
  } catch (error) {
    faultOf(error);
    return undefined;
  }
}
