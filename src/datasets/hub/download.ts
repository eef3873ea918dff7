import { createHash } from "node:crypto";
import { constants, createReadStream, existsSync } from "node:fs";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { cacheFolder } from "../../support/cache-folder.js";
import { messageOf } from "../../support/errors.js";
import { hashOf } from "../../support/hash.js";
import { type HubClient, TransientError } from "./hub-client.js";
import type { HubFile } from "./list-files.js";

export function downloadFolder(): string {
  return cacheFolder("hub");
}

/** Downloads a file into the cache unless it is there, and returns its path. A broken download resumes. */
export async function download(hub: HubClient, revision: string, file: HubFile): Promise<string> {
  // The cache name is a hash, so a changed file is a new entry, and no remote name becomes a local path.
  const target = join(downloadFolder(), hashOf([hub.endpoint, hub.repository, file.path, file.oid, file.size]));
  if (existsSync(target)) return target;
  await mkdir(downloadFolder(), { recursive: true });
  if (file.size > 2 ** 24)
    hub.options.onNotice?.(`Downloading ${file.path} of ${hub.repository} (${Math.round(file.size / 1e6)} MB).`);

  const path = file.path.split("/").map(encodeURIComponent).join("/");
  const url = `${hub.endpoint}/${hub.repository}/resolve/${encodeURIComponent(revision)}/${path}`;
  const partial = `${target}.partial`;
  try {
    await hub.withRetries(async () => {
      if ((await resumeDownload(hub, url, partial, file.size)) === file.size && (await matchesHash(partial, file)))
        return;
      await rm(partial, { force: true });
      throw new TransientError(`${file.path} does not match its listed size or checksum`);
    });
    await rename(partial, target);
  } catch (error) {
    // Another process may have finished the same file first.
    if (!existsSync(target)) throw error;
  }
  return target;
}

/** Downloads the bytes that the partial file lacks, and returns its new size. */
async function resumeDownload(hub: HubClient, url: string, partial: string, size: number): Promise<number> {
  const handle = await open(partial, constants.O_WRONLY | constants.O_CREAT);
  const offset = (await handle.stat()).size;
  let position = offset;
  try {
    if (offset >= size) return offset;
    const range = offset > 0 && { range: `bytes=${offset}-` };
    const response = await hub.get(url, { "accept-encoding": "identity", ...range });
    // A server may ignore the range and send everything.
    if (response.status !== 206) position = 0;
    for await (const chunk of response.body ?? []) {
      // Writing by position makes two processes on one file harmless: both put the same bytes in the same places.
      position += (await handle.write(chunk, 0, chunk.length, position)).bytesWritten;
      if (position > size) break;
    }
    return position;
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw Object.assign(new TransientError(messageOf(error)), { progressed: position > offset });
  } finally {
    await handle.close();
  }
}

async function matchesHash(path: string, { lfs }: HubFile): Promise<boolean> {
  // The hub masks the checksum of a gated file that the token may only list.
  if (!/^[0-9a-f]{64}$/.test(lfs?.oid ?? "")) return true;
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest("hex") === lfs?.oid;
}
