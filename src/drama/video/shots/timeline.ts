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

/** The seconds on each side that set the baseline. It is less than a short shot, and doubles at low frame rates. */
const NEIGHBOURHOOD = 0.26;

/** The second largest change on one side of a frame. The largest may be another cut; most may be repeated frames. */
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
