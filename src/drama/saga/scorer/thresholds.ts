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

export type SagaThresholds = typeof SAGA_THRESHOLDS;
