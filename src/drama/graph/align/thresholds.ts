import type { SagaThresholds } from "../../saga/scorer/thresholds.js";

/** The thresholds of both profiles, on the scale of a cosine similarity. */
export interface Thresholds extends Calibration, SagaThresholds {}

/** The `robust` profile's thresholds for one embedder. Credit rises linearly from 0 at `…Floor` to 1 at `…Full`. */
export interface Calibration {
  actionFloor: number;
  actionFull: number;
  /** Subtracted from the cosine of two Chinese sentences, which an embedder may rate closer than two English ones. */
  chineseShift: number;
  labelFloor: number;
  labelFull: number;
}

/** Used with a caller's own `embed` function, if its model is unnamed or has no built-in calibration. */
export const GENERIC_CALIBRATION: Calibration = {
  actionFloor: 0.4,
  actionFull: 0.7,
  chineseShift: 0,
  labelFloor: 0.3,
  labelFull: 0.65,
};

/** 0 up to `floor`, 1 from `full`, and linear in between. */
export function ramp(value: number, floor: number, full: number): number {
  return value >= full ? 1 : Math.max(0, (value - floor) / (full - floor));
}
