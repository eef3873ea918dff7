import type { AskModel } from "../../../jobs/calls/model-query.js";
import { fillPrompt } from "../../../models/prompts.js";
import { estimateTokens } from "../../../models/tokenizer.js";
import { escapeSpecialTokens, excerpt } from "../../../support/text.js";
import { labelledFrames } from "../../task/labelled-frames.js";
import { parseYesNo, requiredBlock } from "../../task/tags.js";
import type { Span } from "../../video/cut.js";
import { spreadTimes } from "../../video/frames.js";
import type { Video } from "../../video/probe.js";
import { CAPTION_DOUBT } from "../folder/repairs-file.js";
import type { Finding } from "./finding.js";

/** The settings of the caption check. A hash of this object is stored, so its keys must not change. */
export interface CaptionCheckConfig {
  model: string;
  prompt: string;
  maxFrames: number;
}

export const MATCH_REPLY_TOKENS = 120;
/** Seconds to skip at each end. The annotations' times are rounded, so the outer frames may be of the adjacent shots. */
const EDGE_SECONDS = 0.5;

/**
 * Asks a vision model whether a span of a video is the missing clip that a caption describes. It answers yes or no for the
 * `story`, and for the clip's `opening` and `ending`. Returns undefined if the story does not match.
 */
export async function checkCaption(
  video: Video,
  { start, end }: Span,
  caption: string,
  { model, prompt, maxFrames, ask, signal }: CaptionCheckConfig & { ask: AskModel; signal: AbortSignal },
): Promise<Finding | undefined> {
  const edge = Math.min(EDGE_SECONDS, (end - start) / 4);
  const inner = spreadTimes(start + edge, end - edge, Math.min(maxFrames - 2, Math.floor(end - start)));
  const times = [start + edge, ...inner, end - edge];
  const moments = times.map((time) => ({ time, label: `${(time - start).toFixed(1)} s` }));
  const frames = await labelledFrames(video, moments, signal);
  const content = fillPrompt(prompt, { caption: escapeSpecialTokens(caption) });
  const verdict = await ask({
    stage: "match",
    model,
    messages: [{ role: "user", content, frames }],
    promptTokens: estimateTokens(content),
    replyTokens: MATCH_REPLY_TOKENS,
    isDivisible: false,
    requiresVision: true,
    parse: (reply) => {
      const [story, opening, ending] = ["story", "opening", "ending"].map((name) =>
        parseYesNo(requiredBlock(reply, name), `<${name}>`),
      );
      return { seen: excerpt(requiredBlock(reply, "seen"), 600), story, opening, ending };
    },
  });
  if (!verdict.story) return undefined;
  const isAligned = verdict.opening && verdict.ending;
  return {
    start,
    method: "caption",
    confidence: isAligned ? 0.7 : 0.4,
    doubt: isAligned
      ? CAPTION_DOUBT
      : "The model sees the story, but not its opening or its ending. Try another --offset.",
    evidence: { model, ...verdict },
  };
}
