import { field, firstField, isRow, structured } from "../datasets/rows.js";
import type { Expected } from "../drama/judge/mark-answer.js";
import { parseRollout } from "../drama/rollout.js";
import { taskTypeOf } from "../drama/task-type.js";
import { captionOf } from "../graph/extract/extract-graph.js";
import { GRAPH_FIELDS } from "../graph/graph-files.js";
import type { RolloutRequest } from "./schemas.js";

/** What a rollout is scored against. */
export interface Reference extends Expected {
  /** As it was given. */
  graph: unknown;
  videoId: string | undefined;
  caption: string | undefined;
}

const ANSWER_FIELDS = ["answer", "ground_truth", "solution"];

/** Some trainers pass a reward nothing but the answer, so the rest of the row may be packed into it. */
export function referenceOf(request: RolloutRequest): Reference {
  const unpacked = structured(request.ground_truth);
  const isPacked =
    isRow(unpacked) &&
    (typeof request.ground_truth !== "string" || firstField(unpacked, [...ANSWER_FIELDS, ...GRAPH_FIELDS, "video_id"]));
  const row = isPacked ? unpacked : { answer: request.ground_truth };
  const text = (value: unknown): string | undefined =>
    typeof value === "string" || typeof value === "number" ? String(value).trim() || undefined : undefined;

  const written = text(firstField(row, ANSWER_FIELDS)?.value) ?? "";
  const blocks = parseRollout(written, "");
  const answer = blocks.answer ?? written;
  const options = request.options ?? structured(firstField(row, ["options", "candidates"])?.value);
  const caption =
    text(request.reference_caption) ??
    text(firstField(row, ["reference_caption", "caption"])?.value) ??
    text(blocks.caption);
  return {
    type: taskTypeOf([request.task_type, field(row, "q_type"), field(row, "task_type")], answer),
    answer,
    question: text(request.question) ?? text(field(row, "question")),
    options: Array.isArray(options) ? options.map(String) : [],
    graph: field(request, "graph") ?? firstField(row, GRAPH_FIELDS)?.value,
    videoId: text(request.video_id) ?? text(field(row, "video_id")),
    caption: caption && captionOf(caption),
  };
}
