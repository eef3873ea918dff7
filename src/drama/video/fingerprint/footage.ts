import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cacheFolder } from "../../../support/cache-folder.js";
import { probeVideo } from "../probe.js";
import { sampleHash } from "../sample-hash.js";
import { scanVideo } from "../scan.js";
import { CELLS, GREY_SCAN, WHOLE } from "./grid.js";
import { GridReader } from "./grid-reader.js";

/** A video as 8 × 8 brightness grids, ten a second: one array for the whole frame, and one inside any letterbox bars. */
export type Footage = Uint8Array[];

/** A cache file starts with its number of grids, which also shows whether the file is complete. */
const HEADER_BYTES = 4;

/** A hash that is equal for files with the same bytes. */
export function contentKey(path: string): Promise<string> {
  return sampleHash(path, 2 ** 14);
}

/** Builds and caches a video's `Footage` from frames that the caller is already decoding. */
export class FootageReader {
  private readonly grids = new GridReader([WHOLE, undefined]);

  readonly add = (frame: Uint8Array): void => this.grids.add(frame);

  async end(path: string): Promise<Footage> {
    const [whole, inner] = this.grids.end();
    const differing = whole.reduce((cells, brightness, at) => cells + Number(brightness !== inner[at]), 0);
    const footage = differing > whole.length / 3 ? [whole, inner] : [whole];
    await writeCache(await cachePath(path), footage);
    return footage;
  }
}

/** Reads a file's `Footage` from the cache, or decodes it. Throws a `RowError` if the file is not a video. */
export async function readFootage(path: string, signal?: AbortSignal, onDecode?: () => void): Promise<Footage> {
  signal?.throwIfAborted();
  const cached = await readCache(await cachePath(path));
  if (cached) return cached;
  const video = await probeVideo(path, signal);
  onDecode?.();
  const reader = new FootageReader();
  await scanVideo(video, { ...GREY_SCAN, signal }, reader.add);
  return reader.end(path);
}

async function cachePath(videoPath: string): Promise<string> {
  return join(cacheFolder("footage-v1"), await contentKey(videoPath));
}

async function readCache(path: string): Promise<Footage | undefined> {
  const bytes = await readFile(path).catch(() => undefined);
  if (!bytes || bytes.length <= HEADER_BYTES) return undefined;
  const size = bytes.readUInt32LE() * CELLS;
  const grids = bytes.subarray(HEADER_BYTES);
  if (grids.length === size) return [grids];
  return grids.length === 2 * size ? [grids.subarray(0, size), grids.subarray(size)] : undefined;
}

/** Writes atomically, since processes may race. A failure is ignored, as it only means decoding again. */
async function writeCache(path: string, footage: Footage): Promise<void> {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(footage[0].length / CELLS);
  const partial = `${path}.${randomUUID()}`;
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(partial, [header, ...footage]);
    await rename(partial, path);
  } catch {
    await rm(partial, { force: true }).catch(() => {});
  }
}
