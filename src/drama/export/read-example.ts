import { type InputReview, reviewSkipReason } from "../../datasets/review/review-filter.js";
import { type Fault, RowError } from "../../support/errors.js";
import { excerpt, plural } from "../../support/text.js";
import { parseClip, parseClipSpan, parseVideoId, readText } from "../annotations/clip.js";
import { findFatalGraphFault, NO_GRAPH } from "../annotations/graph-fault.js";
import { type AnnotationRow, STAGES } from "../annotations/read-annotations.js";
import { questionKey, withEditedQuestion } from "../annotations/review.js";
import { parseTask } from "../annotations/task.js";
import { tryParse } from "../annotations/try-parse.js";
import { MAX_CAPTION_CHARS, unwrapCaption } from "../graph/extract/extract-graph.js";
import { escapeBlockText, escapePromptText } from "../task/escape-tags.js";
import { questionText, referenceReply } from "../task/task-prompt.js";
import type { ClipFinder } from "./clip-finder.js";
import type { Example, TrainingStage } from "./targets/target.js";

export interface ExampleContext {
  trainings: TrainingStage[];
  split: string;
  system: string;
  graphs: Map<string, unknown> | undefined;
  /** Whether an RL row fails without a graph. Otherwise its caption is the reference. */
  needsGraphs: boolean;
  findClip: ClipFinder;
  review: InputReview;
  acceptedOnly: boolean;
}

export interface ParsedExample {
  example: Example;
  /** The clip's length, if the row has valid times. */
  seconds: number | undefined;
  /** The kinds of training that the row is meant for, each with the fault that rules it out, if any. */
  wanted: { training: TrainingStage; fault: Fault | undefined }[];
}

/** Converts a video annotation to a training example. Throws a `RowError` if it is unfit for both SFT and RL. */
export function readExample(annotation: AnnotationRow, context: ExampleContext): ParsedExample | { skip: string } {
  const { id, split, stage, place } = annotation;
  const wanted = context.trainings.filter((training) => training === "sft" || stage !== "SFT" || split === "test");
  const isWanted = split === context.split && wanted.length > 0;
  const review = context.review.isEmpty ? undefined : context.review.lookUp(questionKey(annotation.row), isWanted);
  if (split !== context.split) return { skip: "other_split" };
  const skip = reviewSkipReason(review, context.acceptedOnly);
  if (skip) return { skip };
  const row = withEditedQuestion(annotation.row, review?.edits ?? {});
  if (wanted.length === 0) return { skip: "sft_only" };
  if (annotation.leak) throw new RowError(annotation.leak.cause, annotation.leak.message);
  const stageText = readText(row, ["stage"]);
  if (stageText !== undefined && stage === undefined)
    throw new RowError("bad_stage", `Its stage is "${excerpt(stageText)}". Write one of ${STAGES.join(", ")}.`);
  if (stage === "test" && split === "train")
    throw new RowError("bad_stage", "Its stage is test, but it is in the train split.");

  const videoId = parseVideoId(row);
  const task = parseTask(row);
  // The clip is already cut, so a row with no usable link or times can still be trained on.
  const [cut, span] = [tryParse(parseClip, row), tryParse(parseClipSpan, row)];
  const clip = context.findClip(videoId, place.file, cut);
  const asked = { question: escapePromptText(task.question), options: task.options.map(escapePromptText) };
  const caption = unwrapCaption(task.caption ?? "");
  const blocks = {
    caption: escapeBlockText("caption", caption),
    thinking: escapeBlockText("think", task.thinking ?? ""),
    answer: escapeBlockText("answer", task.answer),
  };
  if (blocks.answer === "") throw new RowError("no_answer", "Its answer is empty.");
  const [user, reply] = [questionText(asked), referenceReply(blocks)];
  const graph = context.graphs?.get(videoId);
  const usesCaption = (graph ?? null) === null && !context.needsGraphs;
  const faultFor = {
    sft: () => missingBlock(blocks),
    rl: () => (usesCaption ? referenceCaptionFault(caption) : findFatalGraphFault(graph)),
  };
  const reference = {
    answer: blocks.answer,
    type: task.type,
    ...asked,
    videoId,
    graph,
    ...(usesCaption && { caption }),
  };
  return {
    example: { id, split, clip, system: context.system, user, reply, reference },
    seconds: span && span.end - span.start,
    wanted: wanted.map((training) => ({ training, fault: faultFor[training]() })),
  };
}

/** Tells the user of RL rows without a graph, in case a file of graphs was forgotten. */
export function captionReferencesNotice(rows: number): string {
  return `RL rewards ${plural(rows, "row")} against the reference caption, for lack of a graph. To use graphs, name them with --graphs.`;
}

function referenceCaptionFault(caption: string): Fault | undefined {
  const lack = !/[\p{L}\p{N}]/u.test(caption)
    ? "it has no caption"
    : caption.length > MAX_CAPTION_CHARS && `its caption is over ${plural(MAX_CAPTION_CHARS, "character")}`;
  if (!lack) return undefined;
  return { ...NO_GRAPH, message: `Its clip has no graph, and ${lack}. RL needs one of them as its reference.` };
}

function missingBlock({ caption, thinking }: { caption: string; thinking: string }): Fault | undefined {
  const name = caption === "" ? "caption" : thinking === "" ? "thinking" : undefined;
  return name && { cause: `no_${name}`, message: `Its ${name} is empty, and SFT teaches that block.` };
}
