import { createHash } from "node:crypto";
import { open } from "node:fs/promises";

/** Of a file's size and five stretches of it. Reading terabytes in full would hold up every run. Stored. */
export async function sampleHash(path: string, stretchBytes: number): Promise<string> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const hash = createHash("sha256").update(String(size));
    for (const share of [0, 0.25, 0.5, 0.75, 1]) {
      const position = Math.floor(share * Math.max(0, size - stretchBytes));
      hash.update((await file.read({ buffer: Buffer.alloc(stretchBytes), position })).buffer);
    }
    return hash.digest("hex").slice(0, 16);
  } finally {
    await file.close();
  }
}
