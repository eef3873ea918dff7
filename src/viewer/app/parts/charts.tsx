import type { ReactNode } from "react";
import type { Column, Histogram, Panel } from "../../api.js";
import { useWidth } from "../hooks.js";
import { decimal, whole } from "../words.js";
import { numbered } from "./small.js";

export type Range = [low: number, high: number];
export interface Scales {
  x(value: number): number;
  y(value: number): number;
}

export const MARGIN = { left: 44, right: 16, top: 10, bottom: 22 };

function ticksOf([low, high]: Range, count: number, areWhole: boolean): number[] {
  const rough = Math.max((high - low) / Math.max(1, count), areWhole ? 1 : 0);
  const step =
    [1, 2, 5, 10].map((times) => times * 10 ** Math.floor(Math.log10(rough))).find((one) => one >= rough) ?? rough;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, at) => (first + at) * step);
}

function tickLabel(value: number): string {
  return Math.abs(value) >= 1000
    ? value.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: 1 })
    : decimal(value);
}

interface FrameProps {
  label: string;
  height: number;
  across: Range;
  up: Range;
  /** Restricts the y axis to integer ticks. */
  counts?: boolean;
  children: (scales: Scales) => ReactNode;
}

export function Frame({ label, height, counts = false, children, ...ranges }: FrameProps): ReactNode {
  const [ref, width] = useWidth();
  const [across, up] = [ranges.across, ranges.up].map(([low, high]): Range => [low, high > low ? high : low + 1]);
  const x = (value: number): number =>
    MARGIN.left + ((value - across[0]) / (across[1] - across[0])) * (width - MARGIN.left - MARGIN.right);
  const y = (value: number): number =>
    height - MARGIN.bottom - ((value - up[0]) / (up[1] - up[0])) * (height - MARGIN.top - MARGIN.bottom);
  return (
    <div ref={ref} className="frame" style={{ height }}>
      {width > 0 && (
        <svg width={width} height={height} role="img" aria-label={label}>
          {ticksOf(up, height / 45, counts).map((tick) => (
            <g key={tick}>
              <line className="grid" x1={MARGIN.left} x2={width - MARGIN.right} y1={y(tick)} y2={y(tick)} />
              <text x={MARGIN.left - 6} y={y(tick) + 4} textAnchor="end">
                {tickLabel(tick)}
              </text>
            </g>
          ))}
          {ticksOf(across, width / 70, across.every(Number.isInteger) && across[1] > 1).map((tick) => (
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

export function Legend({ entries }: { entries: [look: string, label: string][] }): ReactNode {
  return (
    <ul className="legend">
      {entries.map(([look, label]) => (
        <li key={label}>
          <span className={`swatch ${look}`} /> {label}
        </li>
      ))}
    </ul>
  );
}

export function Distribution({ column, histogram }: { column: Column; histogram: Histogram }): ReactNode {
  const { start, width, counts, overflows } = histogram;
  const marks = column.histogram ?? [];
  // A bar that covers a single integer is centred on it.
  const shift = width === 1 && column.type === "count" ? 0.5 : 0;
  const from = (bar: number): number => start + bar * width - shift;
  const rangeOf = (bar: number): string =>
    overflows && bar === counts.length - 1
      ? `${decimal(start + bar * width)} or more`
      : shift
        ? whole(start + bar)
        : `${decimal(from(bar))} to ${decimal(from(bar + 1))}`;
  const top = Math.max(...counts);
  return (
    <>
      <Frame
        label={`${column.label}: most rows have ${rangeOf(counts.indexOf(top))}`}
        height={150}
        across={[from(0), from(counts.length)]}
        up={[0, top]}
        counts
      >
        {({ x, y }) => (
          <>
            {numbered(counts).map(([bar, rows]) => (
              <rect
                key={bar}
                className="bar"
                x={x(from(bar)) + 0.5}
                width={Math.max(1, x(from(bar + 1)) - x(from(bar)) - 1)}
                y={y(rows)}
                height={y(0) - y(rows)}
              >
                <title>{`${rangeOf(bar)}: ${whole(rows)}`}</title>
              </rect>
            ))}
            {marks.map(({ label, value }) => (
              <line key={label} className="reference" x1={x(value)} x2={x(value)} y1={y(0)} y2={y(top)} />
            ))}
          </>
        )}
      </Frame>
      {marks.length > 0 && (
        <Legend
          entries={[
            [
              "reference",
              `Published medians: ${marks.map(({ label, value }) => `${label} ${decimal(value)}`).join(", ")}`,
            ],
          ]}
        />
      )}
      {overflows && <p className="muted small">The last bar holds all that is higher too.</p>}
    </>
  );
}

export function Lines({ title, chart }: { title: string; chart: NonNullable<Panel["chart"]> }): ReactNode {
  const points = chart.series.flatMap((series) => series.points);
  const rangeOf = (axis: 0 | 1): Range => [
    Math.min(0, ...points.map((point) => point[axis])),
    Math.max(...points.map((point) => point[axis])),
  ];
  return (
    <>
      <Frame label={`${title}, by ${chart.across.toLowerCase()}`} height={200} across={rangeOf(0)} up={rangeOf(1)}>
        {({ x, y }) =>
          numbered(chart.series).map(([at, { points }]) => (
            <polyline
              key={at}
              className={`line series-${at % 3}`}
              points={[points[0], ...points].map(([across, up]) => `${x(across)},${y(up)}`).join(" ")}
            />
          ))
        }
      </Frame>
      <Legend
        entries={[
          ...numbered(chart.series).map(([at, { label }]): [string, string] => [`series-${at % 3}`, label]),
          ["none", `Across: ${chart.across.toLowerCase()}`],
        ]}
      />
    </>
  );
}
