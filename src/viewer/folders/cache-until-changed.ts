import { statSync } from "node:fs";
import { resolve } from "node:path";

/** A string that changes whenever the size or modification time of one of the files does. */
export function fileFingerprint(files: readonly string[]): string {
  const stamps = files.map((file) => {
    const info = statSync(file, { throwIfNoEntry: false });
    return [resolve(file), info?.size, info?.mtimeMs];
  });
  return JSON.stringify(stamps);
}

/** Caches the result of `read`, and calls it again only after one of the files has changed. */
export function cacheUntilChanged<Result>(
  find: () => Promise<string[]>,
  read: (files: string[]) => Promise<Result>,
): () => Promise<Result> {
  let cached: { fingerprint: string; result: Promise<Result> } | undefined;
  return async () => {
    const files = await find();
    const fingerprint = fileFingerprint(files);
    if (cached?.fingerprint !== fingerprint) cached = { fingerprint, result: read(files) };
    return cached.result;
  };
}
