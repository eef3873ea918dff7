import { createHash } from "node:crypto";

/** Equal for two rows of one problem and one reasoning, however each was spaced, cut or summarised. */
export function traceFingerprint(problem: string, blocks: readonly { text: string }[]): string {
  const bare = (text: string): string => text.normalize("NFKC").replace(/\s+/g, "");
  const thinking = blocks.map(({ text }) => text).join("");
  return createHash("sha256")
    .update(`${bare(problem)} ${bare(thinking)}`)
    .digest()
    .toString("base64", 0, 12);
}
