import type { PlannedCall } from "../../../jobs/job.js";
import { billedFrameTokens } from "../../../models/frames.js";
import { roughTokens } from "../../../models/tokenizer.js";
import { sum } from "../../../support/numbers.js";
import { graphQuestion } from "../../graph/extract/extract-graph.js";
import type { Cue } from "../../video/cut.js";
import type { ClipUnit } from "../plan-clips.js";
import { planRequests } from "./caption.js";
import { castFrameCount } from "./cast.js";
import { REPLY_TOKENS, type Stage, type Storyteller } from "./storyteller.js";

/** One guess at the open question, and at each of the others until one is wrong. */
const BLIND_CALLS = 4.5;
const QUESTION_TOKENS = 90;
const JUDGE_TOKENS = { prompt: 280, completion: 10 };

export function tokensOfCues(cues: readonly Cue[]): number {
  return sum(cues.map(({ text }) => roughTokens(text) + 8));
}

/** What one clip is likely to ask. A video's first clip carries the cost of its cast list. */
export function estimateStory(unit: ClipUnit, teller: Storyteller): PlannedCall[] {
  const { model, textModel, prompts, extractor } = teller;
  const call = (stage: Stage, calls: number, material: number, reply = calls * REPLY_TOKENS[stage]): PlannedCall => ({
    stage,
    model: stage === "cast" || stage === "caption" ? model : textModel,
    calls,
    usage: { prompt: calls * roughTokens(prompts[stage]) + material, cached: 0, completion: reply },
  });
  const requests = planRequests(unit.shots, teller);
  const frames = sum(requests.flat().map(({ times }) => times.length)) * billedFrameTokens(model);
  const caption = unit.shots.length * REPLY_TOKENS.caption;
  const repeated = requests.length * REPLY_TOKENS.cast + ((requests.length - 1) * caption) / 2;
  const graph = graphQuestion("", textModel, extractor.prompt);
  const graphUsage = { prompt: graph.promptTokens + caption, cached: 0, completion: graph.replyTokens + caption };
  const castFrames = castFrameCount(unit.video, teller) * billedFrameTokens(model);
  return [
    ...(unit.isFirst ? [call("cast", 1, castFrames + tokensOfCues(unit.dialogue))] : []),
    call("caption", requests.length, frames + repeated + tokensOfCues(unit.cues), caption),
    { stage: "graph", model: textModel, calls: 1, usage: graphUsage },
    call("questions", 1, caption),
    call("support", 1, caption + 3 * QUESTION_TOKENS),
    call("blind", BLIND_CALLS, BLIND_CALLS * QUESTION_TOKENS),
    { stage: "judge_answer", model: textModel, calls: 1, usage: { ...JUDGE_TOKENS, cached: 0 } },
  ];
}
