import { createHash } from "node:crypto";
import { open } from "node:fs/promises";

/** Hashes a file's size and five chunks of it, since reading it all is slow. Hashes are saved, so keep the method stable. */
export async function sampleHash(path: string, chunkBytes: number): Promise<string> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const hash = createHash("sha256").update(String(size));
    for (const share of [0, 0.25, 0.5, 0.75, 1]) {
      const position = Math.floor(share * Math.max(0, size - chunkBytes));
      hash.update((await file.read({ buffer: Buffer.alloc(chunkBytes), position })).buffer);
    }
    return hash.digest("hex").slice(0, 16);
  } finally {
    await file.close();
  }
}
