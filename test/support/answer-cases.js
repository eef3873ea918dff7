import { createHash } from "node:crypto";

/** Rows that share a gold answer fall in one half, so that no problem is both tuned on and reported. */
export function halfOf(gold) {
  return createHash("sha256").update(gold).digest()[0] % 2 === 0 ? "tuning" : "held-out";
}
