/** The thresholds of both profiles, on the scale of a cosine similarity. */
export type Thresholds = Calibration & typeof SAGA_THRESHOLDS;

/** The thresholds of SAGA's published scorer. */
export const SAGA_THRESHOLDS = {
  /** The first four are the least similarity at which a triplet's head or tail matches, by its node type. */
  character: 0.8,
  event: 0.65,
  prop: 0.7,
  scene: 0.7,
  /** Two events match on the timeline if their cosine reaches the first, and their event similarity the second. */
  timelineText: 0.65,
  timelineEvent: 0.75,
};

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
