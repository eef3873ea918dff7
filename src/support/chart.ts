import { html, raw } from "hono/html";

// The SVG is written by hand. Observable Plot would need a DOM library, which adds 16 MB and most of a second to load.

const SIZE = { width: 800, height: 420 };
/** The edges of the plot area, in pixels. */
export const PLOT = { left: 84, right: 690, top: 76, bottom: 364 };
const STYLE = `
  text { fill: #444; font-family: system-ui, sans-serif; font-size: 13px; }
  .title { font-size: 16px; font-weight: 600; fill: #111; }
  .grid { stroke: #e4e4e4; }
  .full { stroke: #888; stroke-width: 1.5; stroke-dasharray: 5 4; fill: none; }
  .kept { stroke: #1f6fb2; stroke-width: 1.75; stroke-linejoin: round; fill: none; }
  .under { fill: #1f6fb2; opacity: 0.14; }
  text.blue { fill: #1f6fb2; font-weight: 600; }
`;

interface Axis {
  label: string;
  /** The highest value that the axis must show. */
  max: number;
}

/** Maps a data value to a pixel coordinate. */
type Scale = (value: number) => number;

export const withCommas = (value: number): string => value.toLocaleString("en-US");

/** Round tick values from 0 to at least `max`. */
export function ticksTo(max: number): number[] {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(max / 6)));
  const step = power * ([1, 2, 5].find((factor) => max <= 6 * factor * power) ?? 10);
  return Array.from({ length: Math.ceil(max / step) + 1 }, (_, index) => index * step);
}

/** Renders an SVG chart whose axes start at 0. `draw` returns the marks in the plot area. */
export function chart(
  { title, subtitle, xAxis, yAxis }: { title: string; subtitle: string; xAxis: Axis; yAxis: Axis },
  draw: (x: Scale, y: Scale) => ReturnType<typeof html>,
): string {
  const { left, right, top, bottom } = PLOT;
  const yTicks = ticksTo(yAxis.max);
  const x: Scale = (value) => Math.round((left + ((right - left) * value) / xAxis.max) * 10) / 10;
  const y: Scale = (value) => Math.round((bottom - ((bottom - top) * value) / Math.max(...yTicks)) * 10) / 10;
  return String(html`<svg xmlns="http://www.w3.org/2000/svg" width="${SIZE.width}" height="${SIZE.height}" viewBox="0 0 ${SIZE.width} ${SIZE.height}" role="img">
<title>${title}</title>
<style>${raw(STYLE)}</style>
<rect width="100%" height="100%" fill="#fff"/>
<text class="title" x="${left}" y="30">${title}</text>
<text x="${left}" y="52">${subtitle}</text>
${yTicks.map((tick) => html`<line class="grid" x1="${left}" x2="${right}" y1="${y(tick)}" y2="${y(tick)}"/><text x="${left - 8}" y="${y(tick) + 4}" text-anchor="end">${withCommas(tick)}</text>\n`)}
${ticksTo(xAxis.max)
  .filter((tick) => tick <= xAxis.max)
  .map((tick) => html`<text x="${x(tick)}" y="${bottom + 20}" text-anchor="middle">${withCommas(tick)}</text>\n`)}
<text x="${(left + right) / 2}" y="${bottom + 44}" text-anchor="middle">${xAxis.label}</text>
<text transform="translate(22 ${(top + bottom) / 2}) rotate(-90)" text-anchor="middle">${yAxis.label}</text>
${draw(x, y)}
</svg>
`);
}
