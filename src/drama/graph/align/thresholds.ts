/** The cosine similarities that the two scoring profiles use. */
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

/** How one embedder rates events. The `robust` profile uses this to tell an invented claim from an unsupported one. */
export interface Calibration {
  /** The usual cosine of two different events. */
  actionFloor: number;
  /** The cosine that most rewordings of one event reach. */
  actionFull: number;
  /** Subtracted from the cosine of two Chinese sentences, which an embedder may rate closer than two English ones. */
  chineseShift: number;
}

/** Used with a caller's own `embed` function, if its model is unnamed or has no built-in calibration. */
export const GENERIC_CALIBRATION: Calibration = {
  actionFloor: 0.4,
  actionFull: 0.7,
  chineseShift: 0,
};

/** 0 up to `floor`, 1 from `full`, and linear in between. */
export function ramp(value: number, floor: number, full: number): number {
  return value >= full ? 1 : Math.max(0, (value - floor) / (full - floor));
}
