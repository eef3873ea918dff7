import type { Measure } from "./frame-meter.js";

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
