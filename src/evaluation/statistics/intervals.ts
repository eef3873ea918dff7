import { sum } from "../../support/numbers.js";
import { studentT } from "./student.js";

/** One item's value. Items of one cluster, such as the questions on a clip, need not be independent. */
export interface Observation {
  cluster: string;
  value: number;
}

/** The least and the most that an item can score. */
export type Scale = readonly [least: number, most: number];

export interface Interval {
  /** The mean over items. */
  mean: number;
  /** Its standard error and 95% interval. Null with a single cluster, which shows no spread. */
  standardError: number | null;
  bounds: [low: number, high: number] | null;
  clusters: number;
}

/** The mean of at least one score. Its interval is Wilson's, for as many independent trials as give the same variance. */
export function meanInterval(observations: readonly Observation[], [least, most]: Scale): Interval {
  const { mean, variance, clusters, degrees } = spreadOf(observations);
  if (clusters < 2) return { mean, standardError: null, bounds: null, clusters };
  const t = studentT(degrees);
  const standardError = Math.sqrt(variance);
  const range = most - least;
  if (!Number.isFinite(range)) {
    const low = Math.max(least, mean - t * standardError);
    return { mean, standardError, bounds: [low, mean + t * standardError], clusters };
  }
  const share = Math.min(1, Math.max(0, (mean - least) / range));
  // Items that all score alike say nothing of the spread, so each cluster counts as one trial.
  const trials = standardError < 1e-9 ? clusters : (share * (1 - share) * range ** 2) / variance;
  const pull = t ** 2 / trials;
  const centre = (share + pull / 2) / (1 + pull);
  const half = Math.sqrt(pull * share * (1 - share) + pull ** 2 / 4) / (1 + pull);
  const scaled = (value: number): number => least + range * Math.min(1, Math.max(0, value));
  return { mean, standardError, bounds: [scaled(centre - half), scaled(centre + half)], clusters };
}

/** The mean of at least one paired difference between scores of this scale. */
export function differenceInterval(differences: readonly Observation[], [least, most]: Scale): Interval {
  const { mean, variance, clusters, degrees } = spreadOf(differences);
  if (clusters < 2) return { mean, standardError: null, bounds: null, clusters };
  const range = most - least;
  const largest = differences.reduce((size, { value }) => Math.max(size, Math.abs(value)), 0);
  // Where few items differ, the variance that they show is too small, so a quarter of one more is counted.
  const unseen = (largest / differences.length) ** 2 / 4;
  // Where all differ alike, or none does, the rule of three bounds the share of clusters that might not.
  const half =
    Math.sqrt(variance) < 1e-9 && Number.isFinite(range)
      ? range * (1 - 0.05 ** (1 / clusters))
      : studentT(degrees) * Math.sqrt(variance + unseen);
  const bounds: [number, number] = [Math.max(-range, mean - half), Math.min(range, mean + half)];
  return { mean, standardError: Math.sqrt(variance), bounds, clusters };
}

/**
 * The cluster-robust variance of the mean, with Bell and McCaffrey's corrections for few or uneven clusters. With one item
 * in each cluster it is the usual one, with n - 1 degrees of freedom.
 */
function spreadOf(observations: readonly Observation[]): {
  mean: number;
  variance: number;
  clusters: number;
  degrees: number;
} {
  const { length } = observations;
  const mean = sum(observations.map(({ value }) => value)) / length;
  const byName = new Map<string, { share: number; residual: number }>();
  for (const { cluster, value } of observations) {
    const totals = byName.get(cluster) ?? { share: 0, residual: 0 };
    byName.set(cluster, { share: totals.share + 1 / length, residual: totals.residual + (value - mean) / length });
  }
  const clusters = [...byName.values()];
  const total = (of: (cluster: { share: number; residual: number }) => number): number => sum(clusters.map(of));
  const variance = total(({ share, residual }) => residual ** 2 / (1 - share));
  const weight = (share: number): number => share ** 2 / (1 - share);
  const between = total(({ share }) => weight(share)) ** 2 - total(({ share }) => weight(share) ** 2);
  // The margin keeps rounding from costing a whole degree.
  const degrees = 1 / (total(({ share }) => share ** 2) + between) + 1e-9;
  return { mean, variance, clusters: clusters.length, degrees };
}
