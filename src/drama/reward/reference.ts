import { field, firstField, isRow, parseIfJson } from "../../datasets/rows.js";
import { unwrapCaption } from "../graph/extract/extract-graph.js";
import { GRAPH_FIELDS } from "../graph/graph-files.js";
import { parseRollout } from "../task/rollout.js";
import { inferTaskType, parseTaskType } from "../task/task-type.js";
import type { Expected } from "./judge/score-answer.js";
import type { RolloutRequest } from "./schemas.js";

/** What a rollout is scored against. */
export interface Reference extends Expected {
  /** The reference graph as the request gave it, not yet validated. */
  graph: unknown;
  videoId: string | undefined;
  caption: string | undefined;
  prompt: string | undefined;
  group: string | undefined;
}

const ANSWER_FIELDS = ["answer", "ground_truth", "solution"];
/** M-Drama's test rows hold their reference summary in this block. */
const SUMMARY_BLOCK = /<summary>([^<]*)<\/summary>/i;
const ASKS_FOR_SUMMARY =
  /\bsummari[sz]e (?:the|this) (?:\w+ )?(?:video|clip|plot|story|episode|scene|drama)\b|\b(?:give|write|provide)\b[\w ,]{0,30}\b(?:summary|synopsis)\b|\bplot analysis\b|\banaly[sz]e (?:the|its) plot\b|^summari[sz]e\W*$|(?:总结|概括|概述).{0,8}(?:视频|片段|剧情|故事)|剧情(?:梗概|简介|分析)/i;

/**
 * Reads a request's reference, under any of the usual field names. Some trainers pass a reward function only
 * `ground_truth`, so that field may be an object, or JSON text, with the rest of the row packed into it.
 */
export function readReference(request: RolloutRequest): Reference {
  const unpacked = parseIfJson(request.ground_truth);
  const isPacked =
    isRow(unpacked) &&
    (typeof request.ground_truth !== "string" || firstField(unpacked, [...ANSWER_FIELDS, ...GRAPH_FIELDS, "video_id"]));
  const rows = [{ ...request, ground_truth: isPacked ? undefined : request.ground_truth }, isPacked ? unpacked : {}];
  const findValue = (...names: string[]): unknown =>
    rows.map((row) => firstField(row, names)?.value).find((found) => found !== undefined);
  const findText = (...names: string[]): string | undefined => {
    const found = findValue(...names);
    return typeof found === "string" || typeof found === "number" ? String(found).trim() : undefined;
  };

  const groundTruth = findText(...ANSWER_FIELDS) ?? "";
  const blocks = parseRollout(groundTruth, "");
  const summary = SUMMARY_BLOCK.exec(groundTruth)?.[1].trim();
  const answer = blocks.answer ?? summary ?? groundTruth;
  const options = parseIfJson(findValue("options", "candidates"));
  const caption = findText("reference_caption", "caption") ?? blocks.caption;
  const question = findText("question");
  const videoId = findValue("video_id");
  const prompt = request.prompt ?? findValue("prompt");
  const hasOptions = Array.isArray(options) && options.length > 0;
  const labels = [findValue("q_type"), ...rows.map((row) => field(row, "task_type"))];
  const type = inferTaskType([...labels, hasOptions && "MC"], answer);
  const isUnmarkedSummary =
    type === "OE" && !labels.some(parseTaskType) && (summary !== undefined || ASKS_FOR_SUMMARY.test(question ?? ""));
  return {
    type: isUnmarkedSummary ? "SUMMARY" : type,
    answer,
    question,
    options: hasOptions ? options.map(String) : [],
    graph: findValue(...GRAPH_FIELDS),
    // An id of the wrong type is unknown. If it were left out, the row would pass for plain question answering.
    videoId: findText("video_id") ?? JSON.stringify(videoId),
    caption: caption ? unwrapCaption(caption) : undefined,
    prompt: typeof prompt === "string" ? prompt : undefined,
    group: findText("group"),
  };
}
