import { sum } from "../../support/numbers.js";
import { studentT } from "./student-t.js";

/** One item's value. Items of one cluster, such as the questions on a clip, need not be independent. */
export interface Observation {
  cluster: string;
  value: number;
}

/** The lowest and highest possible scores. */
export type Scale = readonly [min: number, max: number];

export interface Interval {
  /** The mean over items. */
  mean: number;
  /** The standard error and the 95% interval. Both are null with a single cluster, which shows no spread. */
  standardError: number | null;
  bounds: [low: number, high: number] | null;
  clusters: number;
}

/**
 * The mean of one or more scores, with a 95% interval. On a bounded scale it is a Wilson interval, whose number of
 * trials is the effective sample size. On an unbounded scale it is a t interval.
 */
export function meanInterval(observations: readonly Observation[], [min, max]: Scale): Interval {
  const { mean, variance, clusters, degrees } = clusteredVariance(observations);
  if (clusters < 2) return { mean, standardError: null, bounds: null, clusters };
  const t = studentT(degrees);
  const standardError = Math.sqrt(variance);
  const range = max - min;
  if (!Number.isFinite(range)) {
    const low = Math.max(min, mean - t * standardError);
    return { mean, standardError, bounds: [low, mean + t * standardError], clusters };
  }
  const share = Math.min(1, Math.max(0, (mean - min) / range));
  // Identical scores give no estimate of the variance, so each cluster then counts as one trial.
  const trials = standardError < 1e-9 ? clusters : (share * (1 - share) * range ** 2) / variance;
  const shrinkage = t ** 2 / trials;
  const centre = (share + shrinkage / 2) / (1 + shrinkage);
  const halfWidth = Math.sqrt(shrinkage * share * (1 - share) + shrinkage ** 2 / 4) / (1 + shrinkage);
  const scaled = (value: number): number => min + range * Math.min(1, Math.max(0, value));
  return { mean, standardError, bounds: [scaled(centre - halfWidth), scaled(centre + halfWidth)], clusters };
}

/** The mean of one or more paired differences between scores on this scale, with a 95% interval. */
export function differenceInterval(differences: readonly Observation[], [min, max]: Scale): Interval {
  const { mean, variance, clusters, degrees } = clusteredVariance(differences);
  if (clusters < 2) return { mean, standardError: null, bounds: null, clusters };
  const range = max - min;
  const largest = differences.reduce((size, { value }) => Math.max(size, Math.abs(value)), 0);
  // Where few items differ, the observed variance is too small, so a quarter of one more differing item is added.
  const extraVariance = (largest / differences.length) ** 2 / 4;
  // Where all differences are equal, the rule of three bounds the share of clusters that could behave otherwise.
  const halfWidth =
    Math.sqrt(variance) < 1e-9 && Number.isFinite(range)
      ? range * (1 - 0.05 ** (1 / clusters))
      : studentT(degrees) * Math.sqrt(variance + extraVariance);
  const bounds: [number, number] = [Math.max(-range, mean - halfWidth), Math.min(range, mean + halfWidth)];
  return { mean, standardError: Math.sqrt(variance), bounds, clusters };
}

type MeanAndVariance = { mean: number; variance: number; clusters: number; degrees: number };

/**
 * The cluster-robust variance of the mean, with Bell and McCaffrey's corrections for few or uneven clusters. With one item
 * in each cluster it is the usual one, with n - 1 degrees of freedom.
 */
function clusteredVariance(observations: readonly Observation[]): MeanAndVariance {
  const { length } = observations;
  const mean = sum(observations.map(({ value }) => value)) / length;
  const byCluster = new Map<string, { share: number; residual: number }>();
  for (const { cluster, value } of observations) {
    const totals = byCluster.get(cluster) ?? { share: 0, residual: 0 };
    byCluster.set(cluster, { share: totals.share + 1 / length, residual: totals.residual + (value - mean) / length });
  }
  const clusters = [...byCluster.values()];
  const total = (of: (cluster: { share: number; residual: number }) => number): number => sum(clusters.map(of));
  const variance = total(({ share, residual }) => residual ** 2 / (1 - share));
  const weight = (share: number): number => share ** 2 / (1 - share);
  const between = total(({ share }) => weight(share)) ** 2 - total(({ share }) => weight(share) ** 2);
  // The small margin keeps floating-point error from rounding down by a whole degree of freedom.
  const degrees = 1 / (total(({ share }) => share ** 2) + between) + 1e-9;
  return { mean, variance, clusters: clusters.length, degrees };
}
