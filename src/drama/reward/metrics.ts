import { Histogram, type Registry } from "prom-client";
import { addCounter } from "../../http/metrics.js";
import type { StageUsage } from "../../jobs/cost/usage.js";
import { CAPTION_FIGURES, type Reward } from "./schemas.js";

export type RewardMetrics = ReturnType<typeof createRewardMetrics>;

/** Registers the reward server's Prometheus metrics. A "part" is one score in a rollout's reward, such as accuracy. */
export function createRewardMetrics(registry: Registry) {
  const rollouts = addCounter(registry, "rollouts", "Rollouts scored.", "task_type");
  const failures = addCounter(registry, "reward_failures", "Parts that were null.", "part", "cause");
  const notes = addCounter(registry, "reward_notes", "Notes in results, such as why a part was 0.", "note");
  const imputed = addCounter(registry, "reward_stand_ins", "Parts that took their group's value.", "part");
  const calls = addCounter(registry, "model_calls", "Replies from the extractor and the judge.", "stage", "usable");
  const tokens = addCounter(registry, "model_tokens", "Their tokens.", "stage", "kind");
  const cost = addCounter(registry, "model_cost_usd", "Their cost, where the price is known.", "stage");
  const scores = new Histogram({
    name: "recapkit_reward",
    help: "Scores that were not null.",
    labelNames: ["part"],
    buckets: Array.from({ length: 11 }, (_, step) => step / 10),
    registers: [registry],
  });
  const words = new Histogram({
    name: "recapkit_caption_words",
    help: "The lengths of captions.",
    buckets: [0, 25, 50, 100, 200, 400, 800, 1600, 3200],
    registers: [registry],
  });
  return {
    countReward(result: Reward): void {
      rollouts.inc({ task_type: result.task_type });
      for (const { part, cause } of result.failures) failures.inc({ part, cause });
      for (const note of result.notes) notes.inc({ note });
      for (const part of result.filled?.stood_in ?? []) imputed.inc({ part });
      words.observe(result.caption_words);
      for (const part of ["reward", "format", "accuracy", "caption", ...CAPTION_FIGURES] as const) {
        const score = result[part];
        if (score !== null) scores.observe({ part }, score);
      }
    },
    countUsage({ stage, unusable_replies, prompt_tokens, completion_tokens, cost_usd }: StageUsage): void {
      calls.inc({ stage, usable: String(unusable_replies === 0) });
      tokens.inc({ stage, kind: "prompt" }, prompt_tokens);
      tokens.inc({ stage, kind: "completion" }, completion_tokens);
      if (cost_usd !== null) cost.inc({ stage }, cost_usd);
    },
  };
}
