export type Verdict = "same" | "different" | "undecided";

/** In characters. */
export const LONGEST_ANSWER = 4000;
export const DEEPEST_NESTING = 40;
/** Of any number met on the way, before or after its point. */
export const MOST_DIGITS = 10_000;
/** Of one sum, product or factorial. */
export const MOST_TERMS = 5000;
/** The limits above give the same verdict on every machine. These, one for each attempt, give a failure. */
export const TIME_LIMITS_MS = [2000, 8000];

export class TooLarge extends Error {}
