import { firstField, type Row } from "../../../datasets/rows.js";
import { CLIP_FIELDS, readText } from "../../../drama/annotations/clip.js";
import { COLUMN_NAMES, readStage } from "../../../drama/annotations/read-annotations.js";
import { QUESTION_REVIEW, questionIdentity, withEditedQuestion } from "../../../drama/annotations/review.js";
import { parseTask, Q_TYPES, type Task } from "../../../drama/annotations/task.js";
import { isChinese } from "../../../drama/language.js";
import { escapeBlockText } from "../../../drama/task/escape-tags.js";
import { type Fault, RowError, rowFaultOrThrow } from "../../../support/errors.js";
import type { Summary, TableSpec } from "../../table/table-spec.js";
import { textOf } from "../fields.js";
import type { QuestionDetail } from "./details.js";

/** Returns the fault instead of throwing: an invalid row is still shown as a question, since an edit may fix it. */
function tryParseTask(row: Row): { task?: Task; fault?: Fault } {
  try {
    return { task: parseTask(row) };
  } catch (error) {
    return { fault: rowFaultOrThrow(error) };
  }
}

export function summariseQuestion(row: Row): Summary {
  const { task, fault } = tryParseTask(row);
  const [question = "", clip] = [readText(row, ["question"]), readText(row, CLIP_FIELDS.id)];
  const stage = readText(row, ["stage"]);
  const identity = questionIdentity(row);
  return {
    id: readText(row, ["qid"]),
    title: question,
    search: [clip, task?.answer, ...(task?.options ?? [])].join(" "),
    key: identity.key,
    identity,
    group: clip,
    cells: {
      clip,
      type: task ? Q_TYPES[task.type] : null,
      task_type: readText(row, ["task_type"]),
      stage: readStage(stage ?? "") ?? stage,
      language: isChinese(question) ? "Chinese" : "English",
      thinking_chars: task?.thinking?.length,
      fault: fault?.cause,
    },
  };
}

function editableTexts(row: Row): QuestionDetail["texts"] {
  const { task } = tryParseTask(row);
  const written = firstField(row, ["candidates", "options"])?.value ?? [];
  return {
    question: readText(row, ["question"]) ?? "",
    candidates: (task?.options ?? [written].flat().map(textOf)).join("\n"),
    answer: task?.answer ?? readText(row, ["answer"]) ?? "",
    thinking: readText(row, ["thinking"]) ?? "",
  };
}

/** The table of a video dataset's questions, which can be reviewed and edited. */
export function questionsTable(source: Pick<TableSpec, "files" | "note" | "whenEmpty">): TableSpec {
  return {
    name: "questions",
    label: "Questions",
    noun: "question",
    titleLabel: "Question",
    view: "question",
    reviewKind: QUESTION_REVIEW.name,
    reviewing: QUESTION_REVIEW,
    columns: [
      { name: "clip", label: "Clip", type: "text" },
      { name: "type", label: "Type", type: "category" },
      { name: "task_type", label: "Task", type: "category" },
      { name: "stage", label: "Stage", type: "category" },
      { name: "language", label: "Language", type: "category" },
      { name: "thinking_chars", label: "Reasoning characters", type: "count", histogram: [] },
    ],
    shortcuts: [{ label: "Shortest reasoning", query: "sort=thinking_chars" }],
    ...source,
    expected: [...COLUMN_NAMES, ...Object.values(CLIP_FIELDS).flat()],
    summarise: { module: import.meta.url, run: summariseQuestion },
    describe({ row }, { edits }): QuestionDetail {
      const edited = withEditedQuestion(row, edits);
      const { task, fault } = tryParseTask(edited);
      return {
        videoId: readText(row, CLIP_FIELDS.id) ?? "",
        type: task ? Q_TYPES[task.type] : (readText(row, ["q_type"]) ?? ""),
        tags: ["task_type", "stage"].flatMap((name) => readText(row, [name]) ?? []),
        texts: editableTexts(edited),
        original: editableTexts(row),
        caption: readText(row, ["caption"]) ?? "",
        fault: fault ?? null,
      };
    },
    checkEdits({ row }, edits) {
      if (Object.keys(edits).length === 0) return;
      const { thinking = "", answer } = parseTask(withEditedQuestion(row, edits));
      if (escapeBlockText("answer", answer) === "") throw new RowError("no_answer", "The answer cannot be empty.");
      if (escapeBlockText("think", thinking) === "" && readText(row, ["thinking"]) !== undefined)
        throw new RowError("no_thinking", "The reasoning cannot be empty, since SFT teaches it.");
    },
  };
}
