import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cacheFolder } from "../../../support/cache-folder.js";
import { probeVideo } from "../probe.js";
import { sampleHash } from "../sample-hash.js";
import { scanVideo } from "../scan.js";
import { CELLS, GREY_SCAN, WHOLE } from "./grid.js";
import { GridReader } from "./grid-reader.js";

/** A video's grid at every tenth of a second: of the whole frame and, if it mostly has bars, of the picture between them. */
export type Footage = Uint8Array[];

/** The number of grids in a view, which also shows that a cached file is whole. */
const HEAD_BYTES = 4;

/** The same for two files with the same bytes. */
export function contentKey(path: string): Promise<string> {
  return sampleHash(path, 2 ** 14);
}

/** Takes the footage from frames that are being decoded anyway, and caches it. */
export class FootageReader {
  private readonly grids = new GridReader([WHOLE, undefined]);

  readonly add = (frame: Uint8Array): void => this.grids.add(frame);

  async end(path: string): Promise<Footage> {
    const [whole, inner] = this.grids.end();
    const barred = whole.reduce((cells, light, at) => cells + Number(light !== inner[at]), 0);
    const footage = barred > whole.length / 3 ? [whole, inner] : [whole];
    await writeCache(cachePath(await contentKey(path)), footage);
    return footage;
  }
}

/** Decodes a file, unless one with the same bytes was decoded before. Throws a `RowError` for one that is no video. */
export async function readFootage(path: string, signal?: AbortSignal, onDecode?: () => void): Promise<Footage> {
  signal?.throwIfAborted();
  const cached = await readCache(cachePath(await contentKey(path)));
  if (cached) return cached;
  const video = await probeVideo(path, signal);
  onDecode?.();
  const reader = new FootageReader();
  await scanVideo(video, { ...GREY_SCAN, signal }, reader.add);
  return reader.end(path);
}

function cachePath(key: string): string {
  return join(cacheFolder("footage-v1"), key);
}

async function readCache(path: string): Promise<Footage | undefined> {
  const bytes = await readFile(path).catch(() => undefined);
  if (!bytes || bytes.length <= HEAD_BYTES) return undefined;
  const size = bytes.readUInt32LE() * CELLS;
  const views = [1, 2].find((count) => HEAD_BYTES + count * size === bytes.length);
  if (!views) return undefined;
  return Array.from({ length: views }, (_, at) => bytes.subarray(HEAD_BYTES + at * size, HEAD_BYTES + (at + 1) * size));
}

/** Where the cache cannot be written, the file is only decoded again. Two processes may write one entry at once. */
async function writeCache(path: string, footage: Footage): Promise<void> {
  const head = Buffer.alloc(HEAD_BYTES);
  head.writeUInt32LE(footage[0].length / CELLS);
  const partial = `${path}.${randomUUID()}`;
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(partial, [head, ...footage]);
    await rename(partial, path);
  } catch {
    await rm(partial, { force: true }).catch(() => {});
  }
}
