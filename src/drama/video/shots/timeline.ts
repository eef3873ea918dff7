import type { Change, Measure } from "./frame-meter.js";

/** One of each for every frame. */
export interface Timeline {
  measures: readonly Measure[];
  seconds: readonly number[];
}

/** Frame numbers, both included. */
export interface Stretch {
  first: number;
  last: number;
}

export type Direction = -1 | 1;

export function secondsApart({ seconds }: Timeline, one: number, other: number): number {
  return Math.abs(seconds[one] - seconds[other]);
}

export function framesOf({ first, last }: Stretch): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** Seconds to each side that set the usual change: less than a short shot. Twice that where frames are sparse. */
const NEIGHBOURHOOD = 0.26;

/** The second largest change on one side: the largest may be another cut, and most may be repeated frames. */
export function usualChange(
  timeline: Timeline,
  flashes: ReadonlySet<number>,
  frame: number,
  kind: keyof Change,
  direction: Direction,
): number {
  const changes: number[] = [];
  const reach = (): number => (changes.length < 2 ? 2 : 1) * NEIGHBOURHOOD;
  for (let other = frame + direction; secondsApart(timeline, frame, other) <= reach(); other += direction)
    if (!flashes.has(other)) changes.push(timeline.measures[other][kind]);
  return changes.sort((a, b) => b - a)[1] ?? 0;
}
