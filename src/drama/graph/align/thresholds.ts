/** All are cosines. */
export interface Thresholds extends Calibration {
  /** `saga`: the least similarity of a triplet's end, by its type. */
  character: number;
  event: number;
  prop: number;
  scene: number;
  /** `saga`: the least cosine and the least event similarity of two events on the timeline. */
  timelineText: number;
  timelineEvent: number;
}

/** `robust`: credit rises evenly from none at a floor to full. */
export interface Calibration {
  actionFloor: number;
  actionFull: number;
  /** Comes off the cosine of two Chinese sentences, which an embedder may find more alike than two English ones. */
  chineseShift: number;
  labelFloor: number;
  labelFull: number;
}

export const PUBLISHED = {
  character: 0.8,
  event: 0.65,
  prop: 0.7,
  scene: 0.7,
  timelineText: 0.65,
  timelineEvent: 0.75,
};

export function ramp(value: number, floor: number, full: number): number {
  return value >= full ? 1 : Math.max(0, (value - floor) / (full - floor));
}
