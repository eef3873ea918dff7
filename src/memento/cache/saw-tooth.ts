import { html, raw } from "hono/html";
import { excerpt } from "../../support/text.js";
import { areaOf, type Curve, peakOf, stepsOf, withoutEviction } from "./replay.js";

const SIZE = { width: 800, height: 420 };
const PLOT = { left: 84, right: 690, top: 76, bottom: 364 };
const STYLE = `
  text { fill: #444; font-family: system-ui, sans-serif; font-size: 13px; }
  .title { font-size: 16px; font-weight: 600; fill: #111; }
  .grid { stroke: #e4e4e4; }
  .full { stroke: #888; stroke-width: 1.5; stroke-dasharray: 5 4; }
  .kept { stroke: #1f6fb2; stroke-width: 1.75; stroke-linejoin: round; fill: none; }
  .under { fill: #1f6fb2; opacity: 0.14; }
  text.blue { fill: #1f6fb2; font-weight: 600; }
`;

const whole = (value: number): string => value.toLocaleString("en-US");

/** Round values from 0 to at least `most`. */
function ticksTo(most: number): number[] {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(most / 6)));
  const step = power * ([1, 2, 5].find((factor) => most <= 6 * factor * power) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
}

/** The cache through one response, with and without eviction, as an SVG document. */
export function sawTooth(curve: Curve, id: string): string {
  const { left, right, top, bottom } = PLOT;
  const full = withoutEviction(curve);
  const steps = stepsOf(curve);
  const yTicks = ticksTo(peakOf(full));
  const x = (step: number): number => Math.round((left + ((right - left) * step) / steps) * 10) / 10;
  const y = (tokens: number): number =>
    Math.round((bottom - ((bottom - top) * tokens) / Math.max(...yTicks)) * 10) / 10;

  let step = 0;
  const points = curve.teeth
    .map(({ from, steps: length }) => {
      step += length;
      return `${x(step - length)},${y(from)} ${x(step)},${y(from + length)}`;
    })
    .join(" ");
  const times = (measure: typeof peakOf): string => (measure(full) / measure(curve)).toFixed(1);
  const title = `KV cache through ${excerpt(id, 50)}`;
  const last = curve.teeth[curve.teeth.length - 1];
  const fullLabelAt = y(peakOf(full)) + 4;
  const keptLabelAt = Math.max(y(last.from + last.steps) + 4, fullLabelAt + 16);

  return String(html`<svg xmlns="http://www.w3.org/2000/svg" width="${SIZE.width}" height="${SIZE.height}" viewBox="0 0 ${SIZE.width} ${SIZE.height}" role="img">
<title>${title}</title>
<style>${raw(STYLE)}</style>
<rect width="100%" height="100%" fill="#fff"/>
<text class="title" x="${left}" y="30">${title}</text>
<text x="${left}" y="52">Eviction lowers the peak from ${whole(peakOf(full))} to ${whole(peakOf(curve))} tokens (${times(peakOf)}×), and the area ${times(areaOf)}×.</text>
${yTicks.map((tick) => html`<line class="grid" x1="${left}" x2="${right}" y1="${y(tick)}" y2="${y(tick)}"/><text x="${left - 8}" y="${y(tick) + 4}" text-anchor="end">${whole(tick)}</text>\n`)}
${ticksTo(steps)
  .filter((tick) => tick <= steps)
  .map((tick) => html`<text x="${x(tick)}" y="${bottom + 20}" text-anchor="middle">${whole(tick)}</text>\n`)}
<text x="${(left + right) / 2}" y="${bottom + 44}" text-anchor="middle">Tokens generated</text>
<text transform="translate(22 ${(top + bottom) / 2}) rotate(-90)" text-anchor="middle">Tokens in the cache</text>
<polygon class="under" points="${left},${bottom} ${points} ${right},${bottom}"/>
<line class="full" x1="${left}" y1="${y(curve.prompt)}" x2="${right}" y2="${y(peakOf(full))}"/>
<polyline class="kept" points="${points}"/>
<text x="${right + 8}" y="${fullLabelAt}">No eviction</text>
<text class="blue" x="${right + 8}" y="${keptLabelAt}">With eviction</text>
</svg>
`);
}
