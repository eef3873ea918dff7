import type { Question } from "../../../jobs/calls/question.js";
import type { Frame } from "../../../models/chat.js";
import { fillPrompt } from "../../../models/prompts.js";
import { roughTokens } from "../../../models/tokenizer.js";
import { defused } from "../../../support/text.js";
import type { Extractor } from "../../graph/extract/extract-graph.js";

export const PROMPT_NAMES = ["cast", "caption", "questions", "support", "blind"] as const;
export type Stage = (typeof PROMPT_NAMES)[number];

/** How clips are told and questioned. Plain data. */
export interface Storyteller {
  model: string;
  textModel: string;
  fps: number;
  maxFrames: number;
  /** Whether they are burned into the clips. */
  areSubtitlesSeen: boolean;
  prompts: Record<Stage, string>;
  extractor: Extractor;
}

/** The usual length of a reply. For a caption, that of each shot. */
export const REPLY_TOKENS: Record<Stage, number> = { cast: 250, caption: 70, questions: 750, support: 30, blind: 20 };

/** Text from a video or a model, bound for a prompt or a row, where it must not open or close a block. */
export function withoutTags(text: string): string {
  return defused(text).replace(/<(?=\/?[a-z])/gi, "< ");
}

export function questionFor<Answer>(
  stage: Stage,
  teller: Storyteller,
  values: Record<string, string | number>,
  parse: (reply: string) => Answer,
  { frames, parts = 1 }: { frames?: Frame[]; parts?: number } = {},
): Question<Answer> {
  const content = fillPrompt(teller.prompts[stage], values);
  return {
    stage,
    model: frames ? teller.model : teller.textModel,
    messages: [{ role: "user", content, frames }],
    promptTokens: roughTokens(content),
    replyTokens: parts * REPLY_TOKENS[stage],
    isDivisible: false,
    parse,
  };
}

/** `m:ss`, for a model to read. */
export function timeLabel(seconds: number): string {
  const tenths = Math.max(0, Math.round(seconds * 10));
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}
