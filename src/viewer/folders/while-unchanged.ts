import { statSync } from "node:fs";
import { resolve } from "node:path";

/** A string that changes whenever the size or modification time of one of the files does. */
export function stampOf(files: readonly string[]): string {
  const stamps = files.map((file) => {
    const info = statSync(file, { throwIfNoEntry: false });
    return [resolve(file), info?.size, info?.mtimeMs];
  });
  return JSON.stringify(stamps);
}

/** Caches the result of `read`, and calls it again only after one of the files has changed. */
export function whileUnchanged<Result>(
  find: () => Promise<string[]>,
  read: (files: string[]) => Promise<Result>,
): () => Promise<Result> {
  let held: { stamp: string; result: Promise<Result> } | undefined;
  return async () => {
    const files = await find();
    const stamp = stampOf(files);
    if (held?.stamp !== stamp) held = { stamp, result: read(files) };
    return held.result;
  };
}
