import type { Usage } from "../../models/chat.js";
import { type Pricing, pricing } from "../../models/prices.js";
import { RecapkitError } from "../../support/errors.js";
import { round, sum } from "../../support/numbers.js";
import type { ModelSettings } from "../model-options.js";

export interface UsageTotals {
  /** Usable or not. */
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
  /** Calls whose cost never came back, as after a kill or a timeout. The costs count each at its worst case. */
  lost?: { calls: number; cost_usd: number };
}

/** Of one usable call. */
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

/** For a reply that was counted as usable, and then was not. */
export function unusableReply(stage: string, model: string): StageUsage {
  return { ...stageUsage(stage, model, { prompt: 0, cached: 0, completion: 0 }, 0), calls: 0, unusable_replies: 1 };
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
    by_stage: stages.map((stage) => ({
      ...stage,
      cost_usd: stage.cost_usd === null ? null : round(stage.cost_usd, 6),
    })),
  };
}

type Priced = Pick<ModelSettings, "price" | "baseUrl" | "model">;

/** A model under test has the prices of its own server. */
export function jobPricing(settings: Priced, subject?: Priced): Pricing {
  const usual = pricing(settings.price, settings.baseUrl);
  const own = pricing(subject?.price ?? [], subject?.baseUrl);
  return (model, usage) => (model === subject?.model ? own : usual)(model, usage);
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

/** Priced by the mean call, since some models charge more above a prompt size. */
export function costOfStage(usage: StageUsage, price: Pricing): number | null {
  const { model, calls, prompt_tokens, cached_prompt_tokens, completion_tokens } = usage;
  const [prompt, cached, completion] = [prompt_tokens, cached_prompt_tokens, completion_tokens].map((tokens) =>
    Math.ceil(tokens / calls),
  );
  const each = price(model, { prompt, cached, completion });
  return each === undefined ? null : each * calls;
}
