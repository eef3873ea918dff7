/** The cosine similarities at which two scene graphs' nodes match, for both scoring profiles: `robust` and `saga`. */
export type Thresholds = Calibration & typeof SAGA_THRESHOLDS;

/** The thresholds of the scorer that was published with the SAGA paper. */
export const SAGA_THRESHOLDS = {
  /** The first four are the least similarity at which the nodes at an edge's ends match, by node type. */
  character: 0.8,
  event: 0.65,
  prop: 0.7,
  scene: 0.7,
  /** Events match on the timeline if their sentences' cosine, and their similarity with linked entities, reach these. */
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
