import { requestFieldsFor } from "../../evaluation/sampling.js";
import { expectedOutputTokens, type Generation, type Sampler } from "../../jobs/calls/sampler.js";
import type { MapContext, PlannedCall } from "../../jobs/job.js";
import type { Message } from "../../models/chat.js";
import { withoutEndTokens } from "../../models/thinking/families.js";
import { estimateTokens } from "../../models/tokenizer.js";
import { RowError } from "../../support/errors.js";
import type { EvictionSettings } from "../decode/eviction/eviction.js";
import { evictionFields } from "../microsoft/masking-config.js";
import type { GenerationConfig } from "./generation-config.js";
import { type GradedAnswer, gradeResponse } from "./grade-response.js";
import { type Measures, measureResponse } from "./measure.js";
import type { SampleUnit } from "./plan-samples.js";
import type { Problem } from "./problem.js";
import { formatQuestion } from "./problem-prompts.js";

export const SAMPLE_MAP = { module: import.meta.url, run: mapSample };

export interface SampleConfig {
  /** Absent when saved responses are scored. */
  generationConfig?: GenerationConfig;
  eviction: EvictionSettings;
}

export interface GradedSample extends GradedAnswer {
  measures: Measures;
  /** The new response. Absent when a saved one was graded, since `SampleUnit.saved` already holds that. */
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
  const rawGeneration = generation ?? unit.saved;
  if (!rawGeneration)
    throw new RowError("no_response", "It failed in the run that saved it. Run that evaluation again.");
  const cleaned = { ...rawGeneration, response: withoutEndTokens(rawGeneration.response) };
  const graded = await gradeResponse(cleaned, unit.problem, unit.grade);
  return { ...graded, measures: measureResponse(cleaned, unit.problem.text, eviction), generation };
}

export function estimateSample(problem: Problem, config: GenerationConfig): PlannedCall {
  const { promptTokens } = buildPrompt(problem, config);
  const usage = { prompt: promptTokens, cached: 0, completion: expectedOutputTokens(config.maxTokens) };
  return { stage: "generate", model: config.model, calls: 1, usage };
}

function buildPrompt(problem: Problem, config: GenerationConfig): { messages: Message[]; promptTokens: number } {
  const messages: Message[] = [{ role: "user", content: formatQuestion(problem, config) }];
  if (config.system) messages.unshift({ role: "system", content: config.system });
  return { messages, promptTokens: estimateTokens(messages.map(({ content }) => content).join("\n")) };
}

function generate(unit: SampleUnit, config: GenerationConfig, sampler: Sampler): Promise<Generation> {
  const { messages, promptTokens } = buildPrompt(unit.problem, config);
  const { extra, defaults } = requestFieldsFor(config.sampling, unit.key, unit.sample);
  return sampler({
    identity: [messages, extra, unit.sample, config.local],
    prepare: async () => ({ messages, extra: withVllmXargs(extra), defaults, promptTokens }),
    maxTokens: config.maxTokens,
  });
}

/** Plain `vllm serve` reads the eviction settings only from `vllm_xargs`, and ignores other fields that it does not know. */
function withVllmXargs(fields: Record<string, unknown>): Record<string, unknown> {
  const eviction = Object.entries(fields).filter(([name]) => name in evictionFields);
  if (eviction.length === 0) return fields;
  return { ...fields, vllm_xargs: { ...Object.fromEntries(eviction), ...(fields.vllm_xargs as object) } };
}
