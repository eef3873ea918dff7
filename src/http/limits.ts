import { HttpError } from "./errors.js";

export const SHARED_LIMITS = {
  bodyBytes: 2 ** 27,
  bodyValues: 10_000_000,
  /** The most strings, lists or objects in one list field of a body. No route accepts this many. */
  listItems: 2 ** 16,
  /** The most rollouts or completions in progress, over all requests. */
  pending: 16_384,
} as const;

/** Throws a 429 if `wanted` more `things`, such as rollouts, would exceed `maxPending`. */
export function requireCapacity(things: string, wanted: number, pending: number, maxPending: number): void {
  if (pending + wanted <= maxPending) return;
  const message = `${pending} ${things} are in hand, of at most ${maxPending}. Try again shortly.`;
  throw new HttpError(429, "busy", message, 1);
}
