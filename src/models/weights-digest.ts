import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { open, readdir } from "node:fs/promises";
import { join } from "node:path";

const SAMPLES = { count: 512, bytes: 4096 };

/** In a Hugging Face folder: the weights, and the files that decide which tokens they are given and how they run. */
const MODEL_FILES = /\.(?:safetensors|jinja)$|^pytorch_model.*\.bin$|^(?:(?:generation_)?config\.json|tokenizer.*)$/;

/** Hashes samples of a weights file or folder. Training changes nearly every weight, and a full hash would take minutes. */
export async function weightsDigest(path: string): Promise<string> {
  if (!statSync(path).isDirectory()) return fileDigest(path);
  const hash = createHash("sha256");
  const entries = (await readdir(path)).filter((name) => MODEL_FILES.test(name)).sort();
  for (const file of entries.map((name) => join(path, name)))
    if (statSync(file).isFile()) hash.update(await fileDigest(file));
  return hash.digest("hex");
}

async function fileDigest(path: string): Promise<string> {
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
