import type { Cell, Column } from "../api.js";

export function formatInteger(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}

export function formatDecimal(value: number): string {
  return value.toLocaleString(
    "en-US",
    Math.abs(value) < 0.01 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2 },
  );
}

export function formatCell(value: Cell, { type }: Pick<Column, "type">): string {
  if (typeof value !== "number") return value ?? "";
  if (type === "share") return `${formatInteger(100 * value)}%`;
  return type === "count" ? formatInteger(value) : formatDecimal(value);
}

/** Formats seconds as `1:05` or `1:01:05`. */
export function formatClock(seconds: number): string {
  return new Date(seconds * 1000)
    .toISOString()
    .slice(11, 19)
    .replace(/^(00:)?0?/, "");
}

export function formatDuration(seconds: number): string {
  const [amount, unit] = seconds < 90 ? [seconds, "s"] : seconds < 5400 ? [seconds / 60, "min"] : [seconds / 3600, "h"];
  return `${formatInteger(amount)} ${unit}`;
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function underscoresToSpaces(name: string): string {
  return name.replaceAll("_", " ");
}
