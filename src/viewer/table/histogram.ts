import type { Histogram } from "../api.js";

const BARS = 24;
/** The range ends at this quantile, so that outliers do not squeeze the other rows into a few bars. */
const SHOWN_SHARE = 0.99;

/** Bins the values into bars of a round width, over a range that includes `marks`. Returns undefined for no values. */
export function computeHistogram(values: readonly number[], marks: readonly number[]): Histogram | undefined {
  if (values.length === 0) return undefined;
  const sorted = Float64Array.from(values).sort();
  const low = Math.min(0, sorted[0], ...marks);
  const high = Math.max(sorted[Math.ceil((sorted.length - 1) * SHOWN_SHARE)], ...marks);
  const rough = (high - low) / BARS || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const round = [1, 2, 5, 10].map((step) => step * power).find((step) => step >= rough) ?? rough;
  const width = values.every(Number.isInteger) ? Math.max(1, round) : round;
  // The epsilon absorbs rounding: 0.3 / 0.1 is just under 3.
  const barOf = (value: number): number => Math.floor(value / width + 1e-9);
  const first = barOf(low);
  const counts = new Array<number>(barOf(high) - first + 1).fill(0);
  for (const value of sorted) counts[Math.min(counts.length - 1, barOf(value) - first)]++;
  return { start: first * width, width, counts, overflows: barOf(sorted[sorted.length - 1]) > barOf(high) };
}
