import { matchStoredSampling, resolveSampling, type Sampling } from "../../evaluation/sampling.js";
import { snakeCased } from "../../support/options/declare.js";
import { pickEviction } from "../decode/eviction/eviction-options.js";
import { DEFAULT_SAMPLING } from "../decode/sampling.js";
import { DEFAULT_MAX_TOKENS, type MementoEvalSettings } from "./options.js";
import { loadProblemPrompts, type ProblemPrompts } from "./problem-prompts.js";

/** How responses are generated: the model, the prompts, the sampling fields and the token limit. */
export interface GenerationConfig extends ProblemPrompts {
  model: string;
  system?: string;
  sampling: Sampling;
  maxTokens: number;
  /** A hash of a local model's weights and settings, which is part of each cached reply's key. */
  local?: string;
}

const { temperature, topP, topK } = DEFAULT_SAMPLING;
const PAPER_SAMPLING = { temperature, top_p: topP, top_k: topK };

/** Combines the user's settings with the Memento paper's defaults. */
export function resolveGenerationConfig(
  settings: MementoEvalSettings,
  model: string,
  local?: string,
): GenerationConfig {
  const { system, maxTokens = DEFAULT_MAX_TOKENS } = settings;
  const given = { temperature: settings.temperature, top_p: settings.topP, top_k: settings.topK };
  // By default, vLLM would strip the tokens that delimit reasoning blocks, such as <|block_start|>.
  const defaults = { ...PAPER_SAMPLING, skip_special_tokens: false };
  const makeConfig = (hasDefaults: boolean): GenerationConfig => {
    const fields = { ...given, ...snakeCased(pickEviction(settings)) };
    const sampling = resolveSampling(hasDefaults ? defaults : undefined, fields, settings);
    return { ...loadProblemPrompts(settings.prompt), model, system, maxTokens, local, sampling };
  };
  return matchStoredSampling(settings.out, makeConfig, samplingSettings);
}

/** The sampling settings that the output folder stores. */
export function samplingSettings({ model, local, sampling }: GenerationConfig): Record<string, unknown> {
  const { temperature, top_p: topP, top_k: topK } = sampling.fields;
  return { model: local ? `${model} (${local})` : model, seed: sampling.seed, temperature, topP, topK };
}

/** Lists the sampling fields in which a run differs from the paper. */
export function samplingDepartures({ sampling }: GenerationConfig): string[] {
  return Object.entries(PAPER_SAMPLING).flatMap(([name, value]) => (sampling.fields[name] === value ? [] : name));
}
