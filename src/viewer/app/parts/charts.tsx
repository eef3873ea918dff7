import type { ReactNode } from "react";
import type { Column, Histogram, Panel } from "../../api.js";
import { formatDecimal, formatInteger } from "../format.js";
import { useWidth } from "../hooks.js";
import { withIndex } from "./widgets.js";

type Range = [low: number, high: number];
type Scale = (value: number) => number;

export const MARGIN = { left: 44, right: 16, top: 10, bottom: 22 };

function computeTicks([low, high]: Range, count: number, integersOnly: boolean): number[] {
  const rough = Math.max((high - low) / Math.max(1, count), integersOnly ? 1 : 0);
  const step =
    [1, 2, 5, 10].map((times) => times * 10 ** Math.floor(Math.log10(rough))).find((one) => one >= rough) ?? rough;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, at) => (first + at) * step);
}

function tickLabel(value: number): string {
  return Math.abs(value) >= 1000
    ? value.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: 1 })
    : formatDecimal(value);
}

interface ChartFrameProps {
  label: string;
  height: number;
  xRange: Range;
  yRange: Range;
  integerYTicks?: boolean;
  children: (scales: { x: Scale; y: Scale }) => ReactNode;
}

/**
 * Draws the axes and grid, and gives its children the scales. Observable Plot would save about 30 lines, but it doubles
 * the app's main script, redraws at half the speed, and adds a `<style>` that the content security policy forbids.
 */
export function ChartFrame({ label, height, integerYTicks = false, children, ...ranges }: ChartFrameProps): ReactNode {
  const [ref, width] = useWidth();
  const [xRange, yRange] = [ranges.xRange, ranges.yRange].map(
    ([low, high]): Range => [low, high > low ? high : low + 1],
  );
  const x: Scale = (value) =>
    MARGIN.left + ((value - xRange[0]) / (xRange[1] - xRange[0])) * (width - MARGIN.left - MARGIN.right);
  const y: Scale = (value) =>
    height - MARGIN.bottom - ((value - yRange[0]) / (yRange[1] - yRange[0])) * (height - MARGIN.top - MARGIN.bottom);
  return (
    <div ref={ref} className="frame" style={{ height }}>
      {width > 0 && (
        <svg width={width} height={height} role="img" aria-label={label}>
          {computeTicks(yRange, height / 45, integerYTicks).map((tick) => (
            <g key={tick}>
              <line className="grid" x1={MARGIN.left} x2={width - MARGIN.right} y1={y(tick)} y2={y(tick)} />
              <text x={MARGIN.left - 6} y={y(tick) + 4} textAnchor="end">
                {tickLabel(tick)}
              </text>
            </g>
          ))}
          {computeTicks(xRange, width / 70, xRange.every(Number.isInteger) && xRange[1] > 1).map((tick) => (
            <text key={tick} x={x(tick)} y={height - 5} textAnchor="middle">
              {tickLabel(tick)}
            </text>
          ))}
          {children({ x, y })}
        </svg>
      )}
    </div>
  );
}

/** `entries` maps each label to the CSS class of its swatch. */
export function Legend({ entries }: { entries: Record<string, string> }): ReactNode {
  return (
    <ul className="legend">
      {Object.entries(entries).map(([label, className]) => (
        <li key={label}>
          <span className={`swatch ${className}`} /> {label}
        </li>
      ))}
    </ul>
  );
}

export function HistogramChart({ column, histogram }: { column: Column; histogram: Histogram }): ReactNode {
  const { start, width, counts, overflows } = histogram;
  const publishedMedians = column.histogram ?? [];
  // A bar that covers a single integer is centred on it.
  const shift = width === 1 && column.type === "count" ? 0.5 : 0;
  const from = (bar: number): number => start + bar * width - shift;
  const rangeOf = (bar: number): string =>
    overflows && bar === counts.length - 1
      ? `${formatDecimal(start + bar * width)} or more`
      : shift
        ? formatInteger(start + bar)
        : `${formatDecimal(from(bar))} to ${formatDecimal(from(bar + 1))}`;
  const mediansText = publishedMedians.map(({ label, value }) => `${label} ${formatDecimal(value)}`).join(", ");
  const top = Math.max(...counts);
  return (
    <>
      <ChartFrame
        label={`${column.label}: most rows have ${rangeOf(counts.indexOf(top))}`}
        height={150}
        xRange={[from(0), from(counts.length)]}
        yRange={[0, top]}
        integerYTicks
      >
        {({ x, y }) => (
          <>
            {withIndex(counts).map(([bar, rows]) => (
              <rect
                key={bar}
                className="bar"
                x={x(from(bar)) + 0.5}
                width={Math.max(1, x(from(bar + 1)) - x(from(bar)) - 1)}
                y={y(rows)}
                height={y(0) - y(rows)}
              >
                <title>{`${rangeOf(bar)}: ${formatInteger(rows)}`}</title>
              </rect>
            ))}
            {publishedMedians.map(({ label, value }) => (
              <line key={label} className="reference" x1={x(value)} x2={x(value)} y1={y(0)} y2={y(top)} />
            ))}
          </>
        )}
      </ChartFrame>
      {publishedMedians.length > 0 && <Legend entries={{ [`Published medians: ${mediansText}`]: "reference" }} />}
      {overflows && <p className="muted small">The last bar holds all that is higher too.</p>}
    </>
  );
}

export function LineChart({ title, chart }: { title: string; chart: NonNullable<Panel["chart"]> }): ReactNode {
  const points = chart.series.flatMap((series) => series.points);
  const legend = Object.fromEntries(chart.series.map(({ label }, at) => [label, `series-${at % 3}`]));
  const across = chart.across.toLowerCase();
  const [xRange, yRange] = [0, 1].map((axis): Range => {
    const values = points.map((point) => point[axis]);
    return [Math.min(0, ...values), Math.max(...values)];
  });
  return (
    <>
      <ChartFrame label={`${title}, by ${across}`} height={200} xRange={xRange} yRange={yRange}>
        {({ x, y }) =>
          withIndex(chart.series).map(([at, { points }]) => (
            <polyline
              key={at}
              className={`line series-${at % 3}`}
              points={[points[0], ...points].map((point) => `${x(point[0])},${y(point[1])}`).join(" ")}
            />
          ))
        }
      </ChartFrame>
      <Legend entries={{ ...legend, [`Across: ${across}`]: "none" }} />
    </>
  );
}
