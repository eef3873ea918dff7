import { expectedOutputTokens } from "../../jobs/calls/sampler.js";
import type { PlannedCall } from "../../jobs/job.js";
import { estimateTextTokens, tokensPerFrame } from "./answer-question.js";
import { estimateExtraction } from "./caption-score.js";
import { paperJudgeQuery } from "./judges.js";
import type { ClipConfig } from "./map-clip.js";
import { frameCount } from "./paper-frames.js";
import type { ClipUnit } from "./plan-clips.js";

/** The typical length of a model's answer. */
const ANSWER_TOKENS = 100;

/** Estimates the calls to the tested model, the judge and the graph extractor for one clip. */
export function estimateClip(
  { file, graph, seconds, questions }: ClipUnit,
  { generationConfig, judge, extractor }: ClipConfig,
): PlannedCall[] {
  if (file && "fault" in file) return [];
  return questions.flatMap((question) => {
    const planned = (stage: string, model: string, prompt: number, completion: number): PlannedCall => {
      const calls = question.samples;
      return { stage, model, calls, usage: { prompt: calls * prompt, cached: 0, completion: calls * completion } };
    };
    const calls: PlannedCall[] = [];
    if (generationConfig) {
      const frames = frameCount(seconds ?? Number.POSITIVE_INFINITY, generationConfig.maxFrames);
      const prompt = estimateTextTokens(question, generationConfig) + frames * tokensPerFrame(generationConfig);
      calls.push(planned("generate", generationConfig.model, prompt, expectedOutputTokens(generationConfig.maxTokens)));
    }
    if (judge && question.type !== "MC") {
      const { stage, model, promptTokens, replyTokens } = paperJudgeQuery(judge, question, "");
      calls.push(planned(stage, model, promptTokens + ANSWER_TOKENS, replyTokens));
    }
    if (graph !== undefined) calls.push(...estimateExtraction(extractor, question.samples));
    return calls;
  });
}
