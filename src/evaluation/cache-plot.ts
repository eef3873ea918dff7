import { html } from "hono/html";
import { chart, PLOT } from "../support/chart.js";
import { excerpt } from "../support/text.js";
import { countScored, type Item } from "./items.js";

export const PLOT_FILE = "accuracy-by-cache.svg";

const POINTS_PER_CURVE = 300;

/** pass@1 as a function of KV-cache size. A correct response counts only if its peak cache use, in tokens, fits. */
export interface AccuracyCurve {
  label: string;
  /** The steps of the curve: cache sizes in ascending order, each with the accuracy that it adds. */
  gains: [tokens: number, share: number][];
}

/** `mode` picks the peaks measured with old reasoning evicted from the cache, or those with the full cache kept. */
export function toAccuracyCurve(label: string, items: readonly Item[], mode: "evicted" | "full"): AccuracyCurve {
  const scored = items.filter(({ verdicts }) => countScored(verdicts) > 0);
  const gains = scored.flatMap(({ correct_peaks, verdicts }) =>
    (correct_peaks?.[mode] ?? []).map((peak): [number, number] => [peak, 1 / countScored(verdicts) / scored.length]),
  );
  return { label, gains: gains.sort(([a], [b]) => a - b) };
}

export function accuracyAt({ gains }: AccuracyCurve, tokens: number): number {
  return gains.reduce((total, [peak, share]) => (peak <= tokens ? total + share : total), 0);
}

/** The smallest cache that fits every correct response on these curves. */
export function largestPeak(curves: readonly AccuracyCurve[]): number {
  return Math.max(1, ...curves.map(({ gains }) => gains.at(-1)?.[0] ?? 0));
}

/** Returns an SVG document. The first curve is drawn solid, and the second dashed. */
export function drawAccuracyPlot(title: string, curves: readonly AccuracyCurve[]): string {
  const maxTokens = Math.ceil(largestPeak(curves) * 1.05);
  const finalAccuracies = curves.map((curve) => 100 * accuracyAt(curve, maxTokens));
  const frame = {
    title: excerpt(title, 70),
    subtitle: "pass@1, if a response that outgrows the cache counts as wrong.",
    xAxis: { label: "Size of the cache, in tokens", max: maxTokens },
    yAxis: { label: "pass@1, %", max: Math.max(1, Math.ceil(Math.max(...finalAccuracies) - 1e-9)) },
  };
  return chart(frame, (x, y) => {
    const drawn = curves.map((curve, at) => {
      const sizes = Array.from({ length: POINTS_PER_CURVE + 1 }, (_, step) => (maxTokens * step) / POINTS_PER_CURVE);
      const path = sizes.map((size) => `H${x(size)}V${y(100 * accuracyAt(curve, size))}`).join("");
      // The curves rise, so the lower right corner is free for the legend.
      const [cssClass, legendY] = [at === 0 ? "kept" : "full", PLOT.bottom - 34 + 20 * at];
      return html`<path class="${cssClass}" d="M${x(0)},${y(0)}${path}"/>
<path class="${cssClass}" d="M${PLOT.right + 54},${legendY}h26"/><text class="${at === 0 ? "blue" : ""}" x="${PLOT.right + 48}" y="${legendY + 4}" text-anchor="end">${excerpt(curve.label, 60)}</text>\n`;
    });
    return html`${drawn.reverse()}`;
  });
}
