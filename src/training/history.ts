import { sum } from "../support/numbers.js";
import type { StageResult, StepMetrics } from "./report.js";

/** Counts that only grow, whose means say nothing. */
const COUNTERS = ["step", "epoch", "num_tokens", "num_input_tokens_seen"];

export function summariseHistory(history: readonly StepMetrics[], model: string): StageResult {
  const tenth = Math.ceil(history.length / 10);
  return {
    model,
    seconds: sum(history.map(({ seconds }) => seconds ?? 0)),
    memory_bytes: history.reduce((most, { memory_bytes }) => Math.max(most, memory_bytes ?? 0), 0),
    start: meansOf(history.slice(0, tenth)),
    end: meansOf(history.slice(-tenth)),
  };
}

function meansOf(steps: readonly StepMetrics[]): StepMetrics {
  const names = new Set(steps.flatMap(Object.keys).filter((name) => !COUNTERS.includes(name)));
  const meanOf = (name: string): number | null => {
    const known = steps.flatMap((step) => step[name] ?? []);
    return known.length > 0 ? sum(known) / known.length : null;
  };
  return Object.fromEntries([...names].map((name) => [name, meanOf(name)]));
}

/** The trainer sees all epochs as one, so its count of them is left out. */
export function metricsLine(stage: string, { epoch, ...figures }: StepMetrics): string {
  return `${JSON.stringify({ stage, ...figures })}\n`;
}
