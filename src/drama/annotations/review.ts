import type { RowReview } from "../../datasets/review/decisions.js";
import { fieldKey, type Row } from "../../datasets/rows.js";
import { faultOf, RowError } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { excerpt } from "../../support/text.js";
import { CLIP_FIELDS, textIn } from "./clip.js";
import { taskOf } from "./task.js";

/** The `kind` of a decision on an annotation. Its edits are named after these columns; options stand one to a line. */
export const QUESTION = "question";
const EDITABLE = ["question", "candidates", "answer", "thinking"];

/** The same in every config and format of a dataset, and another once the row asks or answers otherwise. Stored. */
export function questionKey(row: Row): string {
  const [qid, videoId] = [textIn(row, ["qid"]), textIn(row, CLIP_FIELDS.id)];
  let asked: unknown[];
  try {
    const { question, options, answer } = taskOf(row);
    asked = [question, options, answer];
  } catch (error) {
    asked = [textIn(row, ["question"]), faultOf(error).cause, textIn(row, ["answer"])];
  }
  return hashOf([qid, videoId, ...asked]).slice(0, 24);
}

export function withEditedQuestion(row: Row, edits: RowReview["edits"]): Row {
  const names = Object.keys(edits);
  if (names.length === 0) return row;
  const unknown = names.find((name) => !EDITABLE.includes(name));
  if (unknown !== undefined) throw new RowError("bad_edit", `It has no "${excerpt(unknown)}" to edit.`);
  const replaced = names.includes("candidates") ? [...names, "options"] : names;
  const kept = Object.entries(row).filter(([name]) => !replaced.includes(fieldKey(name)));
  const candidates = edits.candidates?.split("\n").filter((line) => line.trim() !== "");
  return { ...Object.fromEntries(kept), ...edits, ...(candidates && { candidates }) };
}
