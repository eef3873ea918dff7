import type { Tally } from "../../support/numbers.js";
import type { Job, RunReport } from "../job.js";
import { ProgressMeter } from "../output/progress.js";
import type { RunSettings } from "../run.js";
import { atBatchPrice, costOfStage, jobPricing, type StageUsage, type UsageReport, usageReport } from "./usage.js";

export interface Estimate {
  rows: { read: number; usable: number; skipped: number; failed: number };
  failed_by_cause: Tally;
  /** Of the usable rows. */
  input_tokens: number;
  /** For the whole input, with no discount for prefix caches and no hidden reasoning tokens. */
  usage: UsageReport;
}

export async function estimateJob<Unit, Config, Result>(
  job: Job<Unit, Config, Result, RunReport>,
  settings: RunSettings,
  tokensOf: (unit: Unit) => number,
): Promise<Estimate> {
  const listPrice = jobPricing(settings, job.subject);
  const price = settings.batch ? atBatchPrice(listPrice) : listPrice;
  const rows = { read: 0, usable: 0, skipped: 0, failed: 0 };
  const stages = new Map<string, StageUsage>();
  const meter = new ProgressMeter(settings.limit);
  let tokens = 0;
  for await (const row of job.plan(settings.signal ?? new AbortController().signal)) {
    meter.rowRead(row.progress);
    meter.rowDone("fault" in row ? { cause: row.fault.cause } : {});
    if (++rows.read % 500 === 0) settings.onProgress?.(meter.snapshot(null));
    rows["unit" in row ? "usable" : "skip" in row ? "skipped" : "failed"]++;
    if (!("unit" in row)) continue;
    tokens += tokensOf(row.unit);
    for (const { stage, model, calls, usage } of job.estimate(row.unit)) {
      const zeros = { calls: 0, unusable_replies: 0, prompt_tokens: 0, cached_prompt_tokens: 0, completion_tokens: 0 };
      const total = stages.get(stage) ?? { stage, model, ...zeros, cost_usd: null };
      stages.set(stage, total);
      total.calls += calls;
      total.prompt_tokens += usage.prompt;
      total.completion_tokens += usage.completion;
    }
  }
  const byStage = [...stages.values()].map((total) => {
    const [calls, prompt, completion] = [total.calls, total.prompt_tokens, total.completion_tokens].map(Math.ceil);
    const rounded = { ...total, calls, prompt_tokens: prompt, completion_tokens: completion };
    return { ...rounded, cost_usd: costOfStage(rounded, price) };
  });
  return {
    rows,
    failed_by_cause: meter.snapshot(null).failed_by_cause,
    input_tokens: tokens,
    usage: usageReport(byStage),
  };
}
