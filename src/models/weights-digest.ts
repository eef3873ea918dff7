import { createHash } from "node:crypto";
import { open } from "node:fs/promises";

const SAMPLES = { count: 512, bytes: 4096 };

/** Hashes samples of a weights file. Training changes nearly every weight, and a full hash would take minutes. */
export async function weightsDigest(path: string): Promise<string> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const hash = createHash("sha256").update(String(size));
    const buffer = Buffer.alloc(SAMPLES.bytes);
    for (let sample = 0; sample < SAMPLES.count; sample++) {
      const { bytesRead } = await file.read({ buffer, position: Math.floor((size * sample) / SAMPLES.count) });
      hash.update(buffer.subarray(0, bytesRead));
    }
    return hash.digest("hex");
  } finally {
    await file.close();
  }
}
