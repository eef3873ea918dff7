import { closeSync, fsyncSync, mkdirSync, openSync, type ReadStream, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** Syncs a finished file to disk and renames it, so that even a power cut cannot leave a partial file at `path`. */
export function moveIntoPlace(finished: string, path: string): void {
  const descriptor = openSync(finished, "r+");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
  mkdirSync(dirname(path), { recursive: true });
  renameSync(finished, path);
}

export function writeAtomically(path: string, content: string | Uint8Array): void {
  const partial = join(dirname(path), `.${basename(path)}.partial`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(partial, content);
  moveIntoPlace(partial, path);
}

/** Destroys a stream and waits until its file descriptor is closed, which Node does asynchronously. */
export async function closeStream(stream: ReadStream): Promise<void> {
  if (!stream.closed) await new Promise<void>((closed) => stream.once("close", closed).destroy());
}
