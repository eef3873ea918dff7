import { round } from "../support/numbers.js";
import type { Item } from "./items.js";
import { type Interval, meanInterval, type Scale } from "./statistics/intervals.js";

/** A metric's mean over items. Proportions run from 0 to 1. */
export interface Score {
  mean: number;
  /** The error and the 95% interval (`low` to `high`) are null if there is just one cluster, a group of related items. */
  standard_error: number | null;
  low: number | null;
  high: number | null;
  items: number;
  clusters: number;
}

interface MetricInfo {
  label: string;
  scale: Scale;
  /** For display, a value is multiplied by `factor` and rounded to `digits` decimals. */
  factor: number;
  digits: number;
}

const PROPORTION = { scale: [0, 1], factor: 100, digits: 1 } as const;
const DECIMAL = { scale: [0, 1], factor: 1, digits: 3 } as const;
const COUNT = { scale: [0, Number.POSITIVE_INFINITY], factor: 1, digits: 0 } as const;

/** What the caption scorer measures. `graph_reward` is against a clip's graph, and `reward` against a caption. */
const CAPTION_METRICS: Record<string, MetricInfo> = {
  graph_reward: { label: "Graph reward", ...DECIMAL },
  reward: { label: "Reward", ...DECIMAL },
  precision: { label: "Precision", ...DECIMAL },
  recall: { label: "Recall", ...DECIMAL },
  event_recall: { label: "Event recall", ...DECIMAL },
  contradicted_share: { label: "Contradicted", ...PROPORTION },
  invented_share: { label: "Invented", ...PROPORTION },
};

/** In display order, after the @k metrics. `peak` is the KV cache's largest size, and `area` its sum over decoding steps. */
const METRICS: Record<string, MetricInfo> = {
  summary_grade: { label: "Summary (of 10)", scale: [1, 10], factor: 1, digits: 2 },
  ...CAPTION_METRICS,
  caption_words: { label: "Caption words", ...COUNT },
  well_formed: { label: "Well-formed", ...PROPORTION },
  cut_off: { label: "Cut off", ...PROPORTION },
  looping: { label: "Looping", ...PROPORTION },
  tokens: { label: "Tokens written", ...COUNT },
  peak_tokens: { label: "Peak cache", ...COUNT },
  area_tokens: { label: "Cache area", ...COUNT },
  full_peak_tokens: { label: "Peak, no eviction", ...COUNT },
  full_area_tokens: { label: "Area, no eviction", ...COUNT },
};
/** The prefixes of `*_at_k` metrics: pass@k, majority vote, and pass@k on multiple-choice and open-ended questions. */
const AT_K_LABELS: Record<string, string> = { pass: "pass", maj: "maj", mc: "MC", oe: "OE" };

export function metricInfo(name: string): MetricInfo {
  const [family, k] = name.split("_at_");
  return METRICS[name] ?? { label: `${AT_K_LABELS[family]}@${k}`, ...PROPORTION };
}

/** Whether a metric measures how good the answers are, as opposed to their length or form. */
export function isQualityMetric(name: string): boolean {
  return name.includes("_at_") || ["summary_grade", "graph_reward", "reward"].includes(name);
}

export function isCaptionMetric(name: string): boolean {
  return Object.hasOwn(CAPTION_METRICS, name);
}

/** Whether a metric measures quality from a single sample, as pass@1 does and pass@4 does not. */
export function isHeadlineMetric(name: string): boolean {
  return isQualityMetric(name) && !/_at_(?!1$)/.test(name);
}

/** Lists the metrics that any of these items has, in display order. */
export function metricNames(items: readonly Item[]): string[] {
  const present = new Set(items.flatMap(({ scores }) => Object.keys(scores)));
  const namesInFamily = (family: string): string[] =>
    [...present]
      .filter((name) => name.startsWith(`${family}_at_`))
      .sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  return [
    ...Object.keys(AT_K_LABELS).flatMap(namesInFamily),
    ...Object.keys(METRICS).filter((name) => present.has(name)),
  ];
}

export function computeScores(items: readonly Item[], names = metricNames(items)): Record<string, Score> {
  return Object.fromEntries(
    names.map((name) => {
      const values = items.flatMap(({ cluster, scores }) => (name in scores ? [{ cluster, value: scores[name] }] : []));
      return [name, toScore(meanInterval(values, metricInfo(name).scale), values.length)];
    }),
  );
}

export function toScore({ mean, standardError, bounds, clusters }: Interval, items: number): Score {
  const rounded = (value: number | null | undefined): number | null =>
    typeof value === "number" ? round(value, 6) : null;
  return {
    mean: round(mean, 6),
    standard_error: rounded(standardError),
    low: rounded(bounds?.[0]),
    high: rounded(bounds?.[1]),
    items,
    clusters,
  };
}

export function formatMetricValue(name: string, value: number, signed = false): string {
  const { factor, digits } = metricInfo(name);
  return (round(value * factor, digits) || 0).toLocaleString("en-US", {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    signDisplay: signed ? "exceptZero" : "auto",
  });
}

export function formatInterval(name: string, { low, high }: Score, signed = false): string {
  return low === null || high === null
    ? "-"
    : `${formatMetricValue(name, low, signed)} to ${formatMetricValue(name, high, signed)}`;
}

/** A metric's label, with its unit. */
export function formatMetricLabel(name: string): string {
  const { label, factor } = metricInfo(name);
  return factor === 100 ? `${label} %` : label;
}

/** Accumulates each metric's mean over one item's samples. Null values are skipped. */
export class MetricMeans {
  private readonly totals: Record<string, { total: number; count: number }> = {};

  add(values: Record<string, number | boolean | null>): void {
    for (const [name, value] of Object.entries(values)) {
      if (value === null) continue;
      const { total, count } = this.totals[name] ?? { total: 0, count: 0 };
      this.totals[name] = { total: total + Number(value), count: count + 1 };
    }
  }

  get values(): Record<string, number> {
    return Object.fromEntries(Object.entries(this.totals).map(([name, { total, count }]) => [name, total / count]));
  }
}
