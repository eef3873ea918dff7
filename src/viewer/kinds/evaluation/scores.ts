import type { Difference } from "../../../evaluation/compare/pair-items.js";
import {
  formatInterval,
  formatMetricLabel,
  formatMetricValue,
  metricInfo,
  type Score,
} from "../../../evaluation/metrics.js";
import type { Page } from "../../../evaluation/page.js";
import type { Panel, ShownScore } from "../../api.js";

/** Draws the bar on the metric's own range. An unbounded metric, such as a token count, gets no bar. */
export function toShownScore(name: string, score: Score, label: string): ShownScore {
  const [least, most] = metricInfo(name).scale;
  const bar = toBar(score, (value) => (value - least) / (most - least));
  return {
    name,
    label,
    values: [formatMetricValue(name, score.mean)],
    interval: formatInterval(name, score),
    items: score.items,
    bar: Number.isFinite(most) ? bar : null,
  };
}

/** Each bar is centred on 0 and scaled to fit, since what matters is whether the interval covers 0. */
export function toShownDifference(name: string, { a, b, difference }: Difference): ShownScore {
  const extent =
    Math.max(...[difference.mean, difference.low, difference.high].map((value) => Math.abs(value ?? 0))) || 1;
  return {
    name,
    label: formatMetricLabel(name),
    values: [formatMetricValue(name, a), formatMetricValue(name, b), formatMetricValue(name, difference.mean, true)],
    interval: formatInterval(name, difference, true),
    items: difference.items,
    // A difference that rounds to 0 gets no bar, because scaling would exaggerate it.
    bar: /[1-9]/.test(formatMetricValue(name, extent))
      ? { ...toBar(difference, (value) => 0.5 + (0.45 * value) / extent), zero: 0.5 }
      : null,
  };
}

function toBar({ mean, low, high }: Score, place: (value: number) => number): NonNullable<ShownScore["bar"]> {
  return { mean: place(mean), low: place(low ?? mean), high: place(high ?? mean) };
}

/** Converts the report that the terminal prints into panels. Its table of scores gains bars and links. */
export function toPanels(page: Page, scores: (table: string[][]) => ShownScore[]): Panel[] {
  return page.map(({ text, table, list }) => {
    if (table && !text) return { title: "Scores", scores: scores(table) };
    return text?.endsWith(":") ? { title: text.slice(0, -1), table, list } : { text, table, list };
  });
}
