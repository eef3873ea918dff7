import { SAMPLING, systemPrompt } from "../../drama/task-prompt.js";
import { readSettings } from "../../runs/status.js";
import { type Sampling, samplingOf } from "../sampling.js";
import { type DramaEvalSettings, FRAME_FORMS, type FrameForm } from "./options.js";
import { PAPER } from "./protocol.js";
import type { Asking } from "./viewing.js";

const PROBE_TIMEOUT_MS = 20_000;

export function samplesOf({ samples = PAPER.samples, summarySamples = 1 }: DramaEvalSettings): {
  question: number;
  summary: number;
} {
  return { question: samples, summary: summarySamples };
}

/** With `mayProbe`, the server is asked what it is. */
export async function askingOf(settings: DramaEvalSettings, model: string, mayProbe: boolean): Promise<Asking> {
  const { temperature, topP, blind, framesAs, maxFrames = SAMPLING.maxFrames, maxTokens = PAPER.maxTokens } = settings;
  const sampling = (task: "question" | "summary"): Sampling =>
    samplingOf(paperSampling(settings, task), { temperature, top_p: topP }, settings);
  return {
    ...{ model, system: systemPrompt(settings.systemPrompt), maxFrames, maxTokens },
    sampling: { question: sampling("question"), summary: sampling("summary") },
    form: blind ? undefined : (framesAs ?? (mayProbe ? await formTaken(settings) : "images")),
  };
}

/** The settings in which a run's sampling is not the paper's. */
export function otherSampling(settings: DramaEvalSettings, { sampling, maxTokens }: Asking): string[] {
  const differs = (name: string): boolean =>
    (["question", "summary"] as const).some(
      (task) => sampling[task].fields[name] !== paperSampling(settings, task)[name],
    );
  return [...["temperature", "top_p"].filter(differs), ...(maxTokens === PAPER.maxTokens ? [] : ["max_tokens"])];
}

/** A sampling field's value, or both where questions and summaries differ in it. */
export function sentAs({ sampling }: Asking, name: string): unknown {
  const [questions, summaries] = [sampling.question.fields[name], sampling.summary.fields[name]];
  return questions === summaries ? questions : { questions, summaries };
}

function paperSampling(settings: DramaEvalSettings, task: "question" | "summary"): Record<string, number> {
  return samplesOf(settings)[task] > 1 ? PAPER.sampling[task] : {};
}

/** Only vLLM takes frames as a video. A server that is gone, as when only the judge is new, is taken to be what it was. */
async function formTaken(settings: DramaEvalSettings): Promise<FrameForm> {
  const { serverOwner } = await import("../../models/openai-client.js");
  const owner = await serverOwner({ ...settings, timeoutMs: PROBE_TIMEOUT_MS }, settings.signal);
  if (owner !== undefined) return owner === "vllm" ? "video" : "images";
  return FRAME_FORMS.find((form) => form === readSettings(settings.out).framesAs) ?? "images";
}
