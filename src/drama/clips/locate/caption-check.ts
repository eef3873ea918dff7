import type { Ask } from "../../../jobs/calls/question.js";
import { fillPrompt } from "../../../models/prompts.js";
import { roughTokens } from "../../../models/tokenizer.js";
import { defused, excerpt } from "../../../support/text.js";
import { shownFrames } from "../../task/shown-frames.js";
import { requiredBlock, yesOrNo } from "../../task/tags.js";
import type { Span } from "../../video/cut.js";
import { spreadTimes } from "../../video/frames.js";
import type { Video } from "../../video/probe.js";
import { MODEL_ALONE } from "../folder/repairs-file.js";
import type { Finding } from "./finding.js";

export interface Looker {
  model: string;
  prompt: string;
  maxFrames: number;
}

export const MATCH_REPLY_TOKENS = 120;
/** Published times are whole seconds, so a clip's outermost frames may belong to the shots beside it. */
const EDGE = 0.5;

/** Asks a vision model whether a span shows what a caption tells. Undefined if it does not. */
export async function checkCaption(
  video: Video,
  { start, end }: Span,
  caption: string,
  { model, prompt, maxFrames, ask, signal }: Looker & { ask: Ask; signal: AbortSignal },
): Promise<Finding | undefined> {
  const edge = Math.min(EDGE, (end - start) / 4);
  const inner = spreadTimes(start + edge, end - edge, Math.min(maxFrames - 2, Math.floor(end - start)));
  const times = [start + edge, ...inner, end - edge];
  const moments = times.map((time) => ({ time, label: `${(time - start).toFixed(1)} s` }));
  const frames = await shownFrames(video, moments, signal);
  const content = fillPrompt(prompt, { caption: defused(caption) });
  const verdict = await ask({
    stage: "match",
    model,
    messages: [{ role: "user", content, frames }],
    promptTokens: roughTokens(content),
    replyTokens: MATCH_REPLY_TOKENS,
    isDivisible: false,
    mustSee: true,
    parse: (reply) => {
      const [story, opening, ending] = ["story", "opening", "ending"].map((name) =>
        yesOrNo(requiredBlock(reply, name), `<${name}>`),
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
      ? MODEL_ALONE
      : "The model sees the story, but not its opening or its ending. Try another --offset.",
    evidence: { model, ...verdict },
  };
}
