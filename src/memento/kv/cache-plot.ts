import { html } from "hono/html";
import { chart, PLOT, withCommas } from "../../support/chart.js";
import { excerpt } from "../../support/text.js";
import { areaOf, type Curve, countSteps, peakOf, withoutEviction } from "./replay.js";

/** Plots one response's KV cache size as SVG: a sawtooth that drops at each eviction, and a line for no eviction. */
export function plotCache(curve: Curve, id: string): string {
  const { left, right, bottom } = PLOT;
  const full = withoutEviction(curve);
  const reductionFactor = (measure: typeof peakOf): string => (measure(full) / measure(curve)).toFixed(1);
  const frame = {
    title: `KV cache through ${excerpt(id, 50)}`,
    subtitle: `Eviction lowers the peak from ${withCommas(peakOf(full))} to ${withCommas(peakOf(curve))} tokens (${reductionFactor(peakOf)}×), and the area ${reductionFactor(areaOf)}×.`,
    xAxis: { label: "Tokens generated", max: countSteps(curve) },
    yAxis: { label: "Tokens in the cache", max: peakOf(full) },
  };
  return chart(frame, (x, y) => {
    let end = 0;
    const points = curve.teeth
      .map(({ from, steps }) => {
        end += steps;
        return `${x(end - steps)},${y(from)} ${x(end)},${y(from + steps)}`;
      })
      .join(" ");
    const last = curve.teeth[curve.teeth.length - 1];
    const noEvictionLabelY = y(peakOf(full)) + 4;
    const evictionLabelY = Math.max(y(last.from + last.steps) + 4, noEvictionLabelY + 16);
    return html`<polygon class="under" points="${left},${bottom} ${points} ${right},${bottom}"/>
<line class="full" x1="${left}" y1="${y(curve.prompt)}" x2="${right}" y2="${y(peakOf(full))}"/>
<polyline class="kept" points="${points}"/>
<text x="${right + 8}" y="${noEvictionLabelY}">No eviction</text>
<text class="blue" x="${right + 8}" y="${evictionLabelY}">With eviction</text>`;
  });
}
