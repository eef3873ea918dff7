import type { AskModel, ModelQuery } from "../../../jobs/calls/model-query.js";
import type { Frame } from "../../../models/chat.js";
import { fillPrompt } from "../../../models/prompts.js";
import { estimateTokens } from "../../../models/tokenizer.js";
import { escapeSpecialTokens } from "../../../support/text.js";
import type { Extractor } from "../../graph/extract/extract-graph.js";

/**
 * The stages of annotating a video clip: list the characters, caption the shots, write questions, check that the caption
 * supports their answers, and check that they cannot be answered blind (with no video).
 */
export const PROMPT_NAMES = ["cast", "caption", "questions", "support", "blind"] as const;
export type PromptStage = (typeof PROMPT_NAMES)[number];

/** The models and prompts that annotate clips. It is plain data, so that it can be sent to workers. */
export interface AnnotatorConfig {
  model: string;
  textModel: string;
  fps: number;
  maxFrames: number;
  /** Whether subtitles are burned into the clips. */
  areSubtitlesSeen: boolean;
  prompts: Record<PromptStage, string>;
  extractor: Extractor;
}

/** What every stage of annotating one clip needs. */
export interface AnnotateContext {
  annotator: AnnotatorConfig;
  ask: AskModel;
  signal: AbortSignal;
}

/** The typical length of each stage's reply. That of `caption` is per shot, and `buildQuery` multiplies it by `parts`. */
export const REPLY_TOKENS = { cast: 250, caption: 70, questions: 750, support: 30, blind: 20 };

/** Escapes text from a video or a model, so that it cannot open or close a tag in a prompt or a row. */
export function escapeTags(text: string): string {
  return escapeSpecialTokens(text).replace(/<(?=\/?[a-z])/gi, "< ");
}

/** Builds one stage's request. It goes to the vision model if it has frames, and otherwise to the text model. */
export function buildQuery<Answer>(
  stage: PromptStage,
  annotator: AnnotatorConfig,
  values: Record<string, string | number>,
  parse: (reply: string) => Answer,
  { frames, parts = 1 }: { frames?: Frame[]; parts?: number } = {},
): ModelQuery<Answer> {
  const content = fillPrompt(annotator.prompts[stage], values);
  return {
    stage,
    model: frames ? annotator.model : annotator.textModel,
    messages: [{ role: "user", content, frames }],
    promptTokens: estimateTokens(content),
    replyTokens: parts * REPLY_TOKENS[stage],
    isDivisible: false,
    parse,
  };
}

/** `m:ss`, for a model to read. */
export function formatTime(seconds: number): string {
  const tenths = Math.max(0, Math.round(seconds * 10));
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}
