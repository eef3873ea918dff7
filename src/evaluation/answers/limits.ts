export type MatchResult = "same" | "different" | "undecided";

/** In characters. */
export const MAX_ANSWER_CHARS = 4000;
export const MAX_NESTING = 40;
/** Of any number met on the way, before or after its point. */
export const MAX_DIGITS = 10_000;
/** Of one sum, product or factorial. */
export const MAX_TERMS = 5000;
/** The limits above give the same verdict on every machine. These, one for each attempt, give a failure. */
export const TIME_LIMITS_MS = [2000, 8000];

export class TooLarge extends Error {}
