import { likelyTokens } from "../../jobs/calls/sampler.js";
import type { PlannedCall } from "../../jobs/job.js";
import { roughTokens } from "../../models/tokenizer.js";
import { JUDGE_REPLY_TOKENS, judgeMessages } from "./judges.js";
import type { ClipConfig } from "./map-clip.js";
import { frameCount } from "./paper-frames.js";
import type { ClipUnit } from "./plan-clips.js";
import { estimateTextTokens, tokensPerFrame } from "./viewing.js";

const ANSWER_TOKENS = 100;
const CAPTION_TOKENS = 500;

export function estimateClip(
  { file, graph, seconds, questions }: ClipUnit,
  { asking, judge, extractor }: ClipConfig,
): PlannedCall[] {
  if (file && "fault" in file) return [];
  return questions.flatMap((question) => {
    const planned = (stage: string, model: string, prompt: number, completion: number): PlannedCall => {
      const calls = question.samples;
      return { stage, model, calls, usage: { prompt: calls * prompt, cached: 0, completion: calls * completion } };
    };
    const calls: PlannedCall[] = [];
    if (asking) {
      const frames = frameCount(seconds ?? Number.POSITIVE_INFINITY, asking.maxFrames);
      const prompt = estimateTextTokens(question, asking) + frames * tokensPerFrame(asking);
      calls.push(planned("generate", asking.model, prompt, likelyTokens(asking.maxTokens)));
    }
    if (judge && question.type !== "MC") {
      const prompt =
        roughTokens(
          judgeMessages(judge, question, "")
            .map(({ content }) => content)
            .join(""),
        ) + ANSWER_TOKENS;
      calls.push(
        planned(question.type === "OE" ? "judge_answer" : "judge_summary", judge.model, prompt, JUDGE_REPLY_TOKENS),
      );
    }
    if (extractor.model && graph !== undefined)
      calls.push(planned("graph", extractor.model, roughTokens(extractor.prompt) + CAPTION_TOKENS, CAPTION_TOKENS));
    return calls;
  });
}
