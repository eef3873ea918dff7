import { requestFieldsFor, type Sampling } from "../../evaluation/sampling.js";
import type { Generation, Sampler } from "../../jobs/calls/sampler.js";
import type { MapContext } from "../../jobs/job.js";
import type { Message } from "../../models/chat.js";
import { withoutEndTokens } from "../../models/thinking/families.js";
import { roughTokens } from "../../models/tokenizer.js";
import { RowError } from "../../support/errors.js";
import type { EvictionSettings } from "../decode/eviction/eviction.js";
import { type GradedAnswer, gradeResponse } from "./grade-response.js";
import { type Measures, measureResponse } from "./measure.js";
import type { SampleUnit } from "./plan-samples.js";
import type { Problem } from "./problem.js";
import { formatQuestion, type ProblemPrompts } from "./problem-prompts.js";

export const SAMPLE_MODULE: string = import.meta.url;

/** How responses are generated: the prompts, the sampling fields and the token limit. */
export interface GenerationConfig extends ProblemPrompts {
  system?: string;
  sampling: Sampling;
  maxTokens: number;
  /** The identity of a local GGUF model, which is part of each cached reply's key. */
  local?: string;
}

export interface SampleConfig {
  /** Absent when saved responses are scored. */
  generationConfig?: GenerationConfig;
  eviction: EvictionSettings;
}

export interface GradedSample extends GradedAnswer {
  measures: Measures;
  /** Absent for a saved response, which is in the unit. */
  generation?: Generation;
}

/** Generates one response, or takes the saved one, and then grades and measures it. */
export async function mapSample(
  unit: SampleUnit,
  { generationConfig, eviction }: SampleConfig,
  _ask?: unknown,
  context?: MapContext,
): Promise<GradedSample> {
  const generation = generationConfig && (await generate(unit, generationConfig, context?.sample as Sampler));
  const response = generation ?? unit.saved;
  if (!response) throw new RowError("no_response", "It failed in the run that saved it. Run that evaluation again.");
  const cleaned = { ...response, response: withoutEndTokens(response.response) };
  const graded = await gradeResponse(cleaned, unit.problem, unit.grade);
  return { ...graded, measures: measureResponse(cleaned, unit.problem.text, eviction), generation };
}

export function buildMessages(problem: Problem, generationConfig: GenerationConfig): Message[] {
  const [content, { system }] = [formatQuestion(problem, generationConfig), generationConfig];
  return [...(system ? [{ role: "system" as const, content: system }] : []), { role: "user", content }];
}

export function estimatePromptTokens(messages: readonly Message[]): number {
  return roughTokens(messages.map(({ content }) => content).join("\n"));
}

function generate(
  { problem, key, sample }: SampleUnit,
  generationConfig: GenerationConfig,
  sampler: Sampler,
): Promise<Generation> {
  const messages = buildMessages(problem, generationConfig);
  const { extra, defaults } = requestFieldsFor(generationConfig.sampling, key, sample);
  return sampler({
    identity: [messages, extra, sample, generationConfig.local],
    prepare: async () => ({ messages, extra, defaults, promptTokens: estimatePromptTokens(messages) }),
    maxTokens: generationConfig.maxTokens,
  });
}
