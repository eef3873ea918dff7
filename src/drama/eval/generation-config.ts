import { matchStoredSampling, resolveSampling, type Sampling } from "../../evaluation/sampling.js";
import { readSettings } from "../../jobs/state/status.js";
import { PAPER } from "../saga/eval/published.js";
import { SAMPLING } from "../task/limits.js";
import { systemPrompt } from "../task/task-prompt.js";
import type { GenerationConfig } from "./answer-question.js";
import { type DramaEvalSettings, FRAME_FORMS, type FrameForm } from "./options.js";

export function sampleCounts(settings: DramaEvalSettings): { question: number; summary: number } {
  return { question: settings.samples ?? PAPER.samples, summary: settings.summarySamples ?? PAPER.summarySamples };
}

/** Combines the user's settings with the SAGA paper's defaults, unless the output folder was begun without those. */
export function resolveGenerationConfig(settings: DramaEvalSettings, model: string, form: FrameForm): GenerationConfig {
  const { temperature, topP, blind, maxFrames = SAMPLING.maxFrames, maxTokens = PAPER.maxTokens } = settings;
  const makeConfig = (hasDefaults: boolean): GenerationConfig => {
    const sampling = (task: "question" | "summary"): Sampling =>
      resolveSampling(hasDefaults ? paperSampling(settings, task) : undefined, { temperature, top_p: topP }, settings);
    return {
      model,
      system: systemPrompt(settings.systemPrompt),
      maxFrames,
      maxTokens,
      sampling: { question: sampling("question"), summary: sampling("summary") },
      form: blind ? undefined : form,
    };
  };
  return matchStoredSampling(settings.out, makeConfig, samplingSettings);
}

/** The sampling settings that the output folder stores. */
export function samplingSettings({ model, sampling }: GenerationConfig): Record<string, unknown> {
  // Both values are stored where questions and summaries differ.
  const sent = (name: string): unknown => {
    const [questions, summaries] = [sampling.question.fields[name], sampling.summary.fields[name]];
    return questions === summaries ? questions : { questions, summaries };
  };
  return { model, seed: sampling.question.seed, temperature: sent("temperature"), topP: sent("top_p") };
}

/** Lists the sampling fields in which a run differs from the paper. */
export function samplingDepartures(settings: DramaEvalSettings, { sampling, maxTokens }: GenerationConfig): string[] {
  const differs = (name: string): boolean =>
    (["question", "summary"] as const).some(
      (task) => sampling[task].fields[name] !== paperSampling(settings, task)[name],
    );
  return [...["temperature", "top_p"].filter(differs), ...(maxTokens === PAPER.maxTokens ? [] : ["max_tokens"])];
}

function paperSampling(settings: DramaEvalSettings, task: "question" | "summary"): Record<string, number> {
  return sampleCounts(settings)[task] > 1 ? PAPER.sampling[task] : {};
}

/**
 * Chooses whether frames go as a video, which only vLLM accepts, or as images. A folder keeps the form that it began
 * with, so that its samples are comparable.
 */
export async function chooseFrameForm(settings: DramaEvalSettings): Promise<FrameForm> {
  const { model, blind, framesAs, out } = settings;
  const stored = readSettings(out);
  const chosen = framesAs ?? FRAME_FORMS.find((form) => form === stored.framesAs && model === stored.model);
  if (chosen || blind || !model) return chosen ?? "images";
  const { openAiChat } = await import("../../models/openai-chat.js");
  const { weights } = await openAiChat({ ...settings, timeoutMs: settings.timeout * 1000 }).server(model);
  return weights.owned_by === "vllm" ? "video" : "images";
}
