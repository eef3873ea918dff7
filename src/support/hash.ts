import { createHash } from "node:crypto";

/** SHA-256 of a value's JSON, in hex. */
export function hashOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

/** The first 12 digits of `hashOf`: short enough to show, and long enough to tell two settings apart. */
export function shortHashOf(value: unknown): string {
  return hashOf(value).slice(0, 12);
}
