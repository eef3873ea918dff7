export const SHARED_LIMITS = {
  bodyBytes: 2 ** 27,
  /** Rollouts or choices in hand, over all requests. */
  pending: 16_384,
} as const;
