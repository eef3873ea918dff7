import { requestFieldsFor, type Sampling } from "../../evaluation/sampling.js";
import type { Generation, Sampler } from "../../jobs/calls/sampler.js";
import type { MapContext } from "../../jobs/job.js";
import type { Message } from "../../models/chat.js";
import { withoutEndTokens } from "../../models/thinking/families.js";
import { roughTokens } from "../../models/tokenizer.js";
import { RowError } from "../../support/errors.js";
import type { EvictionSettings } from "../decode/eviction/eviction.js";
import { type GradedAnswer, gradeResponse } from "./mark.js";
import { type Measures, measureResponse } from "./measure.js";
import type { SampleUnit } from "./plan-samples.js";
import type { Problem } from "./problem.js";
import { formatQuestion, type ProblemPrompts } from "./problem-prompts.js";

export const SAMPLE_MODULE: string = import.meta.url;

/** How a problem is put to the model. */
export interface GenerationConfig extends ProblemPrompts {
  system?: string;
  sampling: Sampling;
  maxTokens: number;
  /** What else shapes a local model's replies. */
  local?: string;
}

export interface SampleConfig {
  /** Absent for saved responses. */
  asking?: GenerationConfig;
  eviction: EvictionSettings;
}

export interface GradedSample extends GradedAnswer {
  measures: Measures;
  /** Absent where the unit has it. */
  generation?: Generation;
}

export async function mapSample(
  unit: SampleUnit,
  { asking, eviction }: SampleConfig,
  _ask?: unknown,
  context?: MapContext,
): Promise<GradedSample> {
  const generation = asking && (await generate(unit, asking, context?.sample as Sampler));
  const given = generation ?? unit.saved;
  if (!given) throw new RowError("no_response", "It failed in the run that saved it. Run that evaluation again.");
  const read = { ...given, response: withoutEndTokens(given.response) };
  const mark = await gradeResponse(read, unit.problem, unit.grade);
  return { ...mark, measures: measureResponse(read, unit.problem.text, eviction), generation };
}

export function buildMessages(problem: Problem, asking: GenerationConfig): Message[] {
  const [content, { system }] = [formatQuestion(problem, asking), asking];
  return [...(system ? [{ role: "system" as const, content: system }] : []), { role: "user", content }];
}

export function estimatePromptTokens(messages: readonly Message[]): number {
  return roughTokens(messages.map(({ content }) => content).join("\n"));
}

function generate({ problem, key, sample }: SampleUnit, asking: GenerationConfig, draw: Sampler): Promise<Generation> {
  const messages = buildMessages(problem, asking);
  const { extra, defaults } = requestFieldsFor(asking.sampling, key, sample);
  return draw({
    identity: [messages, extra, sample, asking.local],
    prepare: async () => ({ messages, extra, defaults, promptTokens: estimatePromptTokens(messages) }),
    maxTokens: asking.maxTokens,
  });
}
