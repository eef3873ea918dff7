import { HttpError } from "./errors.js";

export const SHARED_LIMITS = {
  bodyBytes: 2 ** 27,
  bodyValues: 10_000_000,
  /** Texts, lists or objects in one field of a body. No route takes as many. */
  listItems: 2 ** 16,
  /** Rollouts or choices in hand, over all requests. */
  pending: 16_384,
} as const;

/** Turns a request for `wanted` more `things` away while the server is full. */
export function requireRoom(things: string, wanted: number, pending: number, maxPending: number): void {
  if (pending + wanted > maxPending)
    throw new HttpError(
      429,
      "busy",
      `${pending} ${things} are in hand, of at most ${maxPending}. Try again shortly.`,
      1,
    );
}
