import { sum } from "../support/numbers.js";
import type { StageResult, StepMetrics } from "./report.js";

/** These metrics are running totals, so their means would be meaningless. */
const COUNTERS = ["step", "epoch", "num_tokens", "num_input_tokens_seen"];

/** Condenses the metrics of every step of a stage into its entry in the report. */
export function summariseHistory(history: readonly StepMetrics[], model: string): StageResult {
  const tenth = Math.ceil(history.length / 10);
  return {
    model,
    seconds: sum(history.map(({ seconds }) => seconds ?? 0)),
    memory_bytes: history.reduce((most, { memory_bytes }) => Math.max(most, memory_bytes ?? 0), 0),
    start: averageMetrics(history.slice(0, tenth)),
    end: averageMetrics(history.slice(-tenth)),
  };
}

function averageMetrics(steps: readonly StepMetrics[]): StepMetrics {
  const names = new Set(steps.flatMap(Object.keys).filter((name) => !COUNTERS.includes(name)));
  const average = (name: string): number | null => {
    const values = steps.flatMap((step) => step[name] ?? []);
    return values.length > 0 ? sum(values) / values.length : null;
  };
  return Object.fromEntries([...names].map((name) => [name, average(name)]));
}

/** Formats one line of `metrics.jsonl`. `epoch` is dropped, because the trainer is given all epochs as one. */
export function metricsLine(stage: string, { epoch, ...metrics }: StepMetrics): string {
  return `${JSON.stringify({ stage, ...metrics })}\n`;
}
