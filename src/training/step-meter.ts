import type { Progress } from "../jobs/output/progress.js";
import type { RowCounts } from "../jobs/output/row-ledger.js";
import { round, sum } from "../support/numbers.js";
import type { StepMetrics } from "./report.js";

const RECENT_STEPS = 20;

/** Turns a stage's per-step metrics into progress, with a rate and a time left taken from recent steps. */
export class StepMeter {
  private readonly seconds: number[] = [];

  constructor(
    private readonly stage: { name: string; steps: number | null },
    private readonly metricByLabel: Record<string, string> = {},
    private readonly counts?: RowCounts,
  ) {}

  progressAfter(figures: StepMetrics): Progress {
    const { step, seconds, loss, reward } = figures;
    const metrics = Object.entries(this.metricByLabel).flatMap(([label, name]) =>
      typeof figures[name] === "number" ? [[label, figures[name]]] : [],
    );
    if (seconds && this.seconds.push(seconds) > RECENT_STEPS) this.seconds.shift();
    const { name, steps: total } = this.stage;
    const rate = this.seconds.length > 0 ? this.seconds.length / sum(this.seconds) : 0;
    const done = step ?? 0;
    return {
      done,
      total,
      total_is_exact: true,
      cost_usd: null,
      failed: this.counts?.rows.failed ?? 0,
      failed_by_cause: this.counts?.failed_by_cause ?? {},
      rows_per_second: round(rate, 5),
      seconds_left: total !== null && rate > 0 ? Math.round((total - done) / rate) : null,
      training: {
        stage: name,
        loss: loss ?? null,
        reward: reward ?? null,
        ...(metrics.length > 0 && { metrics: Object.fromEntries(metrics) }),
      },
    };
  }
}
