import type { Fault } from "../../../support/errors.js";
import { round } from "../../../support/numbers.js";
import type { Alignment, GraphOrCaption } from "../../graph/align/alignment.js";
import { MAX_CAPTION_CHARS } from "../../graph/extract/extract-graph.js";
import { splitCaption } from "../../graph/language/sentences.js";
import { unlessOwnFault } from "../own-fault.js";
import { textsOf } from "./caption-reference.js";
import { countWords } from "./count-words.js";
import { otherLanguageShare } from "./other-language.js";

/** Why a caption scored 0, or less than its alignment. The rollout is at fault, so this is a score and not a failure. */
export type CaptionNote = "no_caption" | "caption_too_long" | "no_events" | "other_language" | "caption_unreadable";

export interface CaptionScore {
  value: number;
  notes: CaptionNote[];
  /** Absent if the caption scored 0 without being compared. */
  alignment?: Alignment;
  /** What a model said, if it could not read the caption. */
  ownFault?: Fault;
}

export interface CaptionContext {
  reference: GraphOrCaption;
  /** The row's other texts, such as its question, options, answer and prompt. A caption may be in the language of any. */
  rowTexts: readonly (string | null | undefined)[];
  /** Compares a caption with the reference. */
  align(caption: string): Promise<Alignment>;
  signal?: AbortSignal;
}

/**
 * Scores a rollout's caption. Its own faults score low, since a null would give it the mean of its group. Throws only if a
 * model or the reference is at fault.
 */
export async function scoreCaptionPart(
  caption: string | undefined,
  { reference, rowTexts, align, signal }: CaptionContext,
): Promise<CaptionScore> {
  if (!caption) return { value: 0, notes: ["no_caption"] };
  if (caption.length > MAX_CAPTION_CHARS) return { value: 0, notes: ["caption_too_long"] };
  const texts = [...textsOf(reference), ...rowTexts.flatMap((text) => text ?? [])];
  // The classifier is multilingual, so it would give full marks for the right story in any language.
  const otherShare = await otherLanguageShare(caption, texts);
  if (otherShare === 1) return { value: 0, notes: ["other_language"] };
  const outcome = await unlessOwnFault(caption, texts, align, signal);
  if ("ownFault" in outcome) return { value: 0, notes: ["caption_unreadable"], ...outcome };
  const alignment = outcome.result;
  const notes: CaptionNote[] = otherShare > 0 ? ["other_language"] : [];
  if (splitCaption(caption).length === 0) notes.push("no_events");
  return { value: round(alignment.reward * (1 - otherShare), 4), notes, alignment };
}

/** A caption's length in words. One past the limit is estimated from its start. */
export function countCaptionWords(caption = ""): number {
  return Math.round(countWords(caption.slice(0, MAX_CAPTION_CHARS)) * Math.max(1, caption.length / MAX_CAPTION_CHARS));
}
