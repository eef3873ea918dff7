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
  const rows = [{ ...request, ground_truth: isPacked ? undefined : request.ground_truth }, isPacked ? unpacked : {}];
  const value = (...names: string[]): unknown =>
    rows.map((row) => firstField(row, names)?.value).find((found) => found !== undefined);
  const text = (...names: string[]): string | undefined => {
    const found = value(...names);
    return typeof found === "string" || typeof found === "number" ? String(found).trim() : undefined;
  };

  const written = text(...ANSWER_FIELDS) ?? "";
  const blocks = parseRollout(written, "");
  const answer = blocks.answer ?? written;
  const options = structured(value("options", "candidates"));
  const caption = text("reference_caption", "caption") ?? blocks.caption;
  const hasOptions = Array.isArray(options) && options.length > 0;
  return {
    type: taskTypeOf([value("q_type"), ...rows.map((row) => field(row, "task_type")), hasOptions && "MC"], answer),
    answer,
    question: text("question"),
    options: hasOptions ? options.map(String) : [],
    graph: value(...GRAPH_FIELDS),
    videoId: text("video_id"),
    caption: caption ? captionOf(caption) : undefined,
  };
}
