import { type Counter, Histogram, type Registry } from "prom-client";
import { counter, watch } from "../../http/metrics.js";
import type { StageUsage } from "../../jobs/cost/usage.js";
import type { Reward } from "./schemas.js";

const TENTHS = Array.from({ length: 11 }, (_, step) => step / 10);

export class RewardMetrics {
  private readonly rollouts: Counter;
  private readonly failures: Counter;
  private readonly notes: Counter;
  private readonly standIns: Counter;
  private readonly scores: Histogram;
  private readonly calls: Counter;
  private readonly tokens: Counter;
  private readonly cost: Counter;

  constructor(private readonly registry: Registry) {
    this.rollouts = counter(registry, "rollouts", "Rollouts scored.", "task_type");
    this.failures = counter(registry, "reward_failures", "Parts that were null.", "part", "cause");
    this.notes = counter(registry, "reward_notes", "Parts that were 0 by the rollout's own doing.", "note");
    this.standIns = counter(registry, "reward_stand_ins", "Parts that took their group's value.", "part");
    this.calls = counter(registry, "model_calls", "Replies from the extractor and the judge.", "stage", "usable");
    this.tokens = counter(registry, "model_tokens", "Their tokens.", "stage", "kind");
    this.cost = counter(registry, "model_cost_usd", "Their cost, where the price is known.", "stage");
    this.scores = new Histogram({
      name: "recapkit_reward",
      help: "Scores that were not null.",
      labelNames: ["part"],
      buckets: TENTHS,
      registers: [registry],
    });
  }

  watch(name: string, help: string, read: () => number): void {
    watch(this.registry, name, help, read);
  }

  countReward(result: Reward): void {
    this.rollouts.inc({ task_type: result.task_type });
    for (const { part, cause } of result.failures) this.failures.inc({ part, cause });
    for (const note of result.notes) this.notes.inc({ note });
    for (const part of result.filled?.stood_in ?? []) this.standIns.inc({ part });
    for (const part of ["reward", "format", "accuracy", "caption"] as const) {
      const score = result[part];
      if (score !== null) this.scores.observe({ part }, score);
    }
  }

  countUsage({ stage, unusable_replies, prompt_tokens, completion_tokens, cost_usd }: StageUsage): void {
    this.calls.inc({ stage, usable: String(unusable_replies === 0) });
    this.tokens.inc({ stage, kind: "prompt" }, prompt_tokens);
    this.tokens.inc({ stage, kind: "completion" }, completion_tokens);
    if (cost_usd !== null) this.cost.inc({ stage }, cost_usd);
  }
}
