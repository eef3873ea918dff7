import { html } from "hono/html";
import { chart, PLOT } from "../support/chart.js";
import { excerpt } from "../support/text.js";
import { type Item, scoredOf } from "./items.js";

export const PLOT_FILE = "accuracy-by-cache.svg";

const STEPS = 300;

/** The pass@1 of some items, had a response counted only if its peak fitted a cache of each size. */
export interface AccuracyCurve {
  label: string;
  /** Rising sizes, and the share that each adds. */
  gains: [tokens: number, share: number][];
}

export function toAccuracyCurve(label: string, items: readonly Item[], side: "evicted" | "full"): AccuracyCurve {
  const scored = items.filter(({ verdicts }) => scoredOf(verdicts) > 0);
  const gains = scored.flatMap(({ correct_peaks, verdicts }) =>
    (correct_peaks?.[side] ?? []).map((peak): [number, number] => [peak, 1 / scoredOf(verdicts) / scored.length]),
  );
  return { label, gains: gains.sort(([a], [b]) => a - b) };
}

export function accuracyAt({ gains }: AccuracyCurve, tokens: number): number {
  return gains.reduce((total, [peak, share]) => (peak <= tokens ? total + share : total), 0);
}

/** The smallest cache that loses no correct answer of any line. */
export function largestPeak(lines: readonly AccuracyCurve[]): number {
  return Math.max(1, ...lines.map(({ gains }) => gains.at(-1)?.[0] ?? 0));
}

/** An SVG document. The first line is drawn solid, and the second dashed. */
export function drawAccuracyPlot(title: string, lines: readonly AccuracyCurve[]): string {
  const most = Math.ceil(largestPeak(lines) * 1.05);
  const ends = lines.map((line) => 100 * accuracyAt(line, most));
  const frame = {
    title: excerpt(title, 70),
    subtitle: "pass@1, if a response that outgrows the cache counts as wrong.",
    across: { label: "Size of the cache, in tokens", most },
    up: { label: "pass@1, %", most: Math.max(1, Math.ceil(Math.max(...ends) - 1e-9)) },
  };
  return chart(frame, (x, y) => {
    const drawn = lines.map((line, at) => {
      const sizes = Array.from({ length: STEPS + 1 }, (_, step) => (most * step) / STEPS);
      const path = sizes.map((size) => `H${x(size)}V${y(100 * accuracyAt(line, size))}`).join("");
      // The lines rise, so the key has the lower right corner to itself.
      const [look, keyAt] = [at === 0 ? "kept" : "full", PLOT.bottom - 34 + 20 * at];
      return html`<path class="${look}" d="M${x(0)},${y(0)}${path}"/>
<path class="${look}" d="M${PLOT.right + 54},${keyAt}h26"/><text class="${at === 0 ? "blue" : ""}" x="${PLOT.right + 48}" y="${keyAt + 4}" text-anchor="end">${excerpt(line.label, 60)}</text>\n`;
    });
    return html`${drawn.reverse()}`;
  });
}
