import type { Tally } from "../../support/numbers.js";
import type { Job, RunReport } from "../job.js";
import { ProgressMeter } from "../output/progress.js";
import type { RunSettings } from "../run.js";
import {
  atBatchPrice,
  computeStageCost,
  emptyUsage,
  jobPricing,
  type StageUsage,
  type UsageReport,
  usageReport,
} from "./usage.js";

export interface Estimate {
  rows: { read: number; usable: number; skipped: number; failed: number };
  failed_by_cause: Tally;
  /** The total over the usable rows. */
  input_tokens: number;
  /** The usage for the whole input, with no discount for prefix caching and no hidden reasoning tokens. */
  usage: UsageReport;
}

/** Predicts the calls, tokens and cost of a job by running only its `plan` step. */
export async function estimateJob<Unit, Config, Result>(
  job: Job<Unit, Config, Result, RunReport>,
  settings: RunSettings,
  countInputTokens: (unit: Unit) => number,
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
    tokens += countInputTokens(row.unit);
    for (const { stage, model, calls, usage } of job.estimate(row.unit)) {
      const total = stages.get(stage) ?? emptyUsage(stage, model);
      stages.set(stage, total);
      total.calls += calls;
      total.prompt_tokens += usage.prompt;
      total.completion_tokens += usage.completion;
    }
  }
  const byStage = [...stages.values()].map((total) => {
    const [calls, prompt, completion] = [total.calls, total.prompt_tokens, total.completion_tokens].map(Math.ceil);
    const rounded = { ...total, calls, prompt_tokens: prompt, completion_tokens: completion };
    return { ...rounded, cost_usd: computeStageCost(rounded, price) };
  });
  const { failed_by_cause } = meter.snapshot(null);
  return { rows, failed_by_cause, input_tokens: tokens, usage: usageReport(byStage) };
}
