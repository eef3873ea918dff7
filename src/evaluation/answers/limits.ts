/** The outcome of comparing two answers. `undecided` means that one is past a size limit. */
export type MatchResult = "same" | "different" | "undecided";

export const MAX_ANSWER_CHARS = 4000;
export const MAX_NESTING = 40;
/** The most digits of any intermediate value, before or after its decimal point. */
export const MAX_DIGITS = 10_000;
/** The most terms of one sum, product or factorial. */
export const MAX_TERMS = 5000;
/** CPU time for each attempt. This depends on the machine, so running out is a failure and not `undecided`. */
export const TIME_LIMITS_MS = [2000, 8000];

/** Thrown where an answer is past one of these size limits. */
export class TooLarge extends Error {}
