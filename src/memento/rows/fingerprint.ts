import { createHash } from "node:crypto";

/** Hashes the problem and reasoning, to find duplicates. White space, block boundaries and mementos are ignored. */
export function traceFingerprint(problem: string, blocks: readonly { text: string }[]): string {
  const bare = (text: string): string => text.normalize("NFKC").replace(/\s+/g, "");
  const thinking = blocks.map(({ text }) => text).join("");
  return createHash("sha256")
    .update(`${bare(problem)} ${bare(thinking)}`)
    .digest()
    .toString("base64", 0, 12);
}
