import type { Change, FrameFeatures } from "./frame-analyzer.js";

/** The features and the time of every frame. */
export interface Timeline {
  features: readonly FrameFeatures[];
  seconds: readonly number[];
}

/** An inclusive range of frame numbers. */
export interface FrameRange {
  first: number;
  last: number;
}

export type Direction = -1 | 1;

export function secondsApart({ seconds }: Timeline, frame: number, other: number): number {
  return Math.abs(seconds[frame] - seconds[other]);
}

export function framesIn({ first, last }: FrameRange): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** How many seconds `baselineChange` looks across. It is less than a short shot, and is doubled at low frame rates. */
const NEIGHBOURHOOD = 0.26;

/**
 * The usual frame-to-frame change just before or after a frame, against which a cut must stand out. It is the second
 * largest change there, since the largest may be another cut, and the median may be 0 where frames are repeated.
 */
export function baselineChange(
  timeline: Timeline,
  flashes: ReadonlySet<number>,
  frame: number,
  kind: keyof Change,
  direction: Direction,
): number {
  const changes: number[] = [];
  const radius = (): number => (changes.length < 2 ? 2 : 1) * NEIGHBOURHOOD;
  for (let other = frame + direction; secondsApart(timeline, frame, other) <= radius(); other += direction)
    if (!flashes.has(other)) changes.push(timeline.features[other][kind]);
  return changes.sort((a, b) => b - a)[1] ?? 0;
}
