import type { PlannedCall } from "../../../jobs/job.js";
import { billedFrameTokens } from "../../../models/frames.js";
import { estimateTokens } from "../../../models/tokenizer.js";
import { sum } from "../../../support/numbers.js";
import { graphQuery } from "../../graph/extract/extract-graph.js";
import type { Cue } from "../../video/cut.js";
import type { ClipUnit } from "../plan-clips.js";
import { type AnnotatorConfig, type PromptStage, REPLY_TOKENS } from "./annotator.js";
import { planRequests } from "./caption.js";
import { castFrameCount } from "./cast.js";

/** Expected calls to check that a clip's three questions cannot be guessed blind, which means with no video. */
const BLIND_CALLS = 4.5;
const QUESTION_TOKENS = 90;
const JUDGE_TOKENS = { prompt: 280, completion: 10 };

export function countCueTokens(cues: readonly Cue[]): number {
  return sum(cues.map(({ text }) => estimateTokens(text) + 8));
}

/** Estimates the model calls for one clip. A video's first clip carries the cost of its cast list. */
export function estimateClipCalls(unit: ClipUnit, annotator: AnnotatorConfig): PlannedCall[] {
  const { model, textModel, prompts, extractor } = annotator;
  const call = (stage: PromptStage, calls: number, input: number, replies = calls): PlannedCall => {
    const prompt = calls * estimateTokens(prompts[stage]) + input;
    const usage = { prompt, cached: 0, completion: replies * REPLY_TOKENS[stage] };
    return { stage, model: stage === "cast" || stage === "caption" ? model : textModel, calls, usage };
  };
  const requests = planRequests(unit.shots, annotator);
  const frames = sum(requests.flat().map(({ times }) => times.length)) * billedFrameTokens(model);
  const caption = unit.shots.length * REPLY_TOKENS.caption;
  // Each caption request also holds the cast list and the captions written so far.
  const resentContext = requests.length * REPLY_TOKENS.cast + ((requests.length - 1) * caption) / 2;
  const graph = graphQuery("", textModel, extractor.prompt);
  const graphUsage = { prompt: graph.promptTokens + caption, cached: 0, completion: graph.replyTokens + caption };
  const castFrames = castFrameCount(unit.video, annotator) * billedFrameTokens(model);
  return [
    ...(unit.isFirst ? [call("cast", 1, castFrames + countCueTokens(unit.dialogue))] : []),
    call("caption", requests.length, frames + resentContext + countCueTokens(unit.cues), unit.shots.length),
    { stage: "graph", model: textModel, calls: 1, usage: graphUsage },
    call("questions", 1, caption),
    call("support", 1, caption + 3 * QUESTION_TOKENS),
    call("blind", BLIND_CALLS, BLIND_CALLS * QUESTION_TOKENS),
    { stage: "judge_answer", model: textModel, calls: 1, usage: { ...JUDGE_TOKENS, cached: 0 } },
  ];
}
