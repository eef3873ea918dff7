import { dirname } from "node:path";
import type { Row } from "../../datasets/rows.js";
import { captionOf } from "../../graph/extract/extract-graph.js";
import { countTokens } from "../../models/tokenizer.js";
import { type Fault, faultOf, RowError } from "../../support/errors.js";
import { excerpt, plural } from "../../support/text.js";
import { clipOf, spanOf, textIn, videoIdOf } from "../annotations/clip.js";
import { unusableGraph } from "../annotations/graph-fault.js";
import { type Annotation, STAGES } from "../annotations/read-annotations.js";
import { taskOf } from "../annotations/task.js";
import { outdatedFault } from "../clip-folder/clip-notes.js";
import { blockText, promptText } from "../escape-tags.js";
import { questionText, referenceReply } from "../task-prompt.js";
import type { ClipFinder } from "./clip-finder.js";
import type { Example, Training } from "./targets/target.js";
import { ROLLOUT_TOKENS, type TokenCost, totalTokens, videoTokens } from "./token-cost.js";

export interface Context {
  trainings: Training[];
  split: string;
  system: string;
  systemTokens: number;
  maxTokens: number;
  graphs: Map<string, unknown> | undefined;
  findClip: ClipFinder;
}

/** A row may go into one file and still fail for the other. */
export type Prepared =
  { skip: string } | { example: Example; fits: { training: Training; cost: TokenCost }[]; fault?: Fault };

/** Decides which files take a row. Throws a `RowError` where a fault keeps it from all. */
export function prepareRow(annotation: Extract<Annotation, { row: Row }>, context: Context): Prepared {
  const { id, row, split, stage, place } = annotation;
  if (split !== context.split) return { skip: "other_split" };
  const wanted = context.trainings.filter((training) => training === "sft" || stage !== "SFT" || split === "test");
  if (wanted.length === 0) return { skip: "sft_only" };
  const written = textIn(row, ["stage"]);
  if (written !== undefined && stage === undefined)
    throw new RowError("bad_stage", `Its stage is "${excerpt(written)}". Write one of ${STAGES.join(", ")}.`);

  const videoId = videoIdOf(row);
  const task = taskOf(row);
  const clip = context.findClip(videoId, place.file);
  const [cut, span] = [ifUsable(clipOf, row), ifUsable(spanOf, row)];
  const outdated = cut && outdatedFault(dirname(clip), cut);
  if (outdated) throw new RowError(outdated.cause, outdated.message);
  const asked = { question: promptText(task.question), options: task.options.map(promptText) };
  const blocks = {
    caption: blockText("caption", captionOf(task.caption ?? "")),
    thinking: blockText("think", task.thinking ?? ""),
    answer: blockText("answer", task.answer),
  };
  if (blocks.answer === "") throw new RowError("no_answer", "Its answer is empty.");
  const [user, reply] = [questionText(asked), referenceReply(blocks)];
  const graph = context.graphs?.get(videoId);
  const lacking = { sft: () => missingBlock(blocks), rl: () => unusableGraph(graph) };

  const video_tokens = videoTokens(span && span.end - span.start);
  const promptTokens = context.systemTokens + countTokens(user);
  const outcomes = wanted.map((training) => {
    const cost = {
      video_tokens,
      text_tokens: promptTokens + (training === "rl" ? ROLLOUT_TOKENS : countTokens(reply)),
    };
    return { training, cost, fault: lacking[training]() ?? tooLong(training, cost, context.maxTokens) };
  });
  const fits = outcomes.filter(({ fault }) => !fault);
  const fault = outcomes.find((outcome) => outcome.fault)?.fault;
  const only = fits.map(({ training }) => `It is in the ${training.toUpperCase()} file only. `).join("");
  const reference = { answer: blocks.answer, type: task.type, ...asked, videoId, graph };
  return {
    example: { id, split, clip, system: context.system, user, reply, reference },
    fits,
    fault: fault && { cause: fault.cause, message: only + fault.message },
  };
}

function missingBlock({ caption, thinking }: { caption: string; thinking: string }): Fault | undefined {
  const name = caption === "" ? "caption" : thinking === "" ? "thinking" : undefined;
  return name && { cause: `no_${name}`, message: `Its ${name} is empty, and SFT teaches that block.` };
}

function tooLong(training: Training, cost: TokenCost, limit: number): Fault | undefined {
  if (totalTokens(cost) <= limit) return undefined;
  const room = training === "rl" ? ` (${plural(ROLLOUT_TOKENS, "token")} of that is for the rollout)` : "";
  const parts = `${plural(cost.video_tokens, "video token")} and ${plural(cost.text_tokens, "text token")}${room}`;
  const message = `For ${training.toUpperCase()} it needs ${parts}, but --max-tokens is ${limit}. Raise that to ${totalTokens(cost)}.`;
  return { cause: "too_long", message };
}

/** The clip is already cut, so a row with no usable link or times can still be trained on. */
function ifUsable<Part>(read: (row: Row) => Part, row: Row): Part | undefined {
  try {
    return read(row);
  } catch (error) {
    faultOf(error);
    return undefined;
  }
}
