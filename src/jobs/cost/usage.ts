import type { Usage } from "../../models/chat.js";
import { type Pricing, pricing } from "../../models/prices.js";
import { RecapkitError } from "../../support/errors.js";
import { round, sum } from "../../support/numbers.js";
import type { ModelSettings } from "../model-options.js";

export interface UsageTotals {
  /** All calls, whether or not their replies were usable. */
  calls: number;
  /** Replies that were paid for but cut off, refused, malformed or never received. */
  unusable_replies: number;
  prompt_tokens: number;
  cached_prompt_tokens: number;
  completion_tokens: number;
  /** Null where a model has no known price. */
  cost_usd: number | null;
}

export interface StageUsage extends UsageTotals {
  stage: string;
  model: string;
}

export interface UsageReport extends UsageTotals {
  by_stage: StageUsage[];
  /** Calls whose real cost is unknown, as after a crash or a timeout. Each is counted at its worst case. */
  lost?: { calls: number; cost_usd: number };
}

/** The usage of one call with a usable reply. */
export function stageUsage(stage: string, model: string, usage: Usage, cost: number | undefined): StageUsage {
  return {
    stage,
    model,
    calls: 1,
    unusable_replies: 0,
    prompt_tokens: usage.prompt,
    cached_prompt_tokens: usage.cached,
    completion_tokens: usage.completion,
    cost_usd: cost ?? null,
  };
}

export function emptyUsage(stage: string, model: string): StageUsage {
  return { ...stageUsage(stage, model, { prompt: 0, cached: 0, completion: 0 }, 0), calls: 0 };
}

/** A correction to add for a reply that was first counted as usable, and then rejected. */
export function unusableReply(stage: string, model: string): StageUsage {
  return { ...emptyUsage(stage, model), unusable_replies: 1 };
}

export function usageReport(stages: StageUsage[]): UsageReport {
  const total = (key: keyof UsageTotals): number => sum(stages.map((stage) => stage[key] ?? 0));
  const isPriced = stages.every(({ cost_usd }) => cost_usd !== null);
  return {
    calls: total("calls"),
    unusable_replies: total("unusable_replies"),
    prompt_tokens: total("prompt_tokens"),
    cached_prompt_tokens: total("cached_prompt_tokens"),
    completion_tokens: total("completion_tokens"),
    cost_usd: isPriced ? round(total("cost_usd"), 6) : null,
    by_stage: stages.map((stage) => ({ ...stage, cost_usd: stage.cost_usd && round(stage.cost_usd, 6) })),
  };
}

type PriceSettings = Pick<ModelSettings, "price" | "baseUrl" | "model">;

/** Prices the model under test by its own server's settings, and all other models by the job's. */
export function jobPricing(settings: PriceSettings, testedModel?: PriceSettings): Pricing {
  const jobPrice = pricing(settings.price, settings.baseUrl);
  const testedModelPrice = pricing(testedModel?.price ?? [], testedModel?.baseUrl);
  return (model, usage) => (model === testedModel?.model ? testedModelPrice : jobPrice)(model, usage);
}

/** Throws unless the model has a known price, without which `--max-cost` cannot be enforced. */
export function requirePrice(model: string, price: Pricing): void {
  if (price(model, { prompt: 1, cached: 0, completion: 1 }) !== undefined) return;
  const remedy = `Give it in dollars per million tokens, such as --price ${model}=0.15,0.6, or 0,0 for a server of your own.`;
  throw new RecapkitError("bad_option", `--max-cost needs the price of ${model}. ${remedy}`);
}

/** What the same calls cost through the Batch API. */
export function atBatchPrice(price: Pricing): Pricing {
  return (model, usage) => {
    const cost = price(model, usage);
    return cost && cost / 2;
  };
}

/** Prices a stage by its mean call, not its total tokens, since some models charge more above a prompt size. */
export function computeStageCost(usage: StageUsage, price: Pricing): number | null {
  const { model, calls } = usage;
  const totals = [usage.prompt_tokens, usage.cached_prompt_tokens, usage.completion_tokens];
  const [prompt, cached, completion] = totals.map((tokens) => Math.ceil(tokens / calls));
  const costPerCall = price(model, { prompt, cached, completion });
  return costPerCall === undefined ? null : costPerCall * calls;
}
