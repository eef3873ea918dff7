import { field, firstField, isRow, structured } from "../../datasets/rows.js";
import { captionOf } from "../graph/extract/extract-graph.js";
import { GRAPH_FIELDS } from "../graph/graph-files.js";
import { parseRollout } from "../task/rollout.js";
import { namedTaskType, taskTypeOf } from "../task/task-type.js";
import type { Expected } from "./judge/mark-answer.js";
import type { RolloutRequest } from "./schemas.js";

/** What a rollout is scored against. */
export interface Reference extends Expected {
  /** As it was given. */
  graph: unknown;
  videoId: string | undefined;
  caption: string | undefined;
}

const ANSWER_FIELDS = ["answer", "ground_truth", "solution"];
/** As M-Drama's test rows hold it. */
const SUMMARY_BLOCK = /<summary>([^<]*)<\/summary>/i;
const ASKS_FOR_SUMMARY =
  /\bsummari[sz]e (?:the|this) (?:\w+ )?(?:video|clip|plot|story|episode|scene|drama)\b|\b(?:give|write|provide)\b[\w ,]{0,30}\b(?:summary|synopsis)\b|\bplot analysis\b|\banaly[sz]e (?:the|its) plot\b|^summari[sz]e\W*$|(?:总结|概括|概述).{0,8}(?:视频|片段|剧情|故事)|剧情(?:梗概|简介|分析)/i;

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
  const summary = SUMMARY_BLOCK.exec(written)?.[1].trim();
  const answer = blocks.answer ?? summary ?? written;
  const options = structured(value("options", "candidates"));
  const caption = text("reference_caption", "caption") ?? blocks.caption;
  const question = text("question");
  const hasOptions = Array.isArray(options) && options.length > 0;
  const labels = [value("q_type"), ...rows.map((row) => field(row, "task_type"))];
  const type = taskTypeOf([...labels, hasOptions && "MC"], answer);
  const isUnmarkedSummary =
    type === "OE" && !labels.some(namedTaskType) && (summary !== undefined || ASKS_FOR_SUMMARY.test(question ?? ""));
  return {
    type: isUnmarkedSummary ? "SUMMARY" : type,
    answer,
    question,
    options: hasOptions ? options.map(String) : [],
    graph: value(...GRAPH_FIELDS),
    videoId: text("video_id"),
    caption: caption ? captionOf(caption) : undefined,
  };
}
