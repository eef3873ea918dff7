import { statSync } from "node:fs";
import { resolve } from "node:path";

/** Equal for as long as the files are. */
export function stampOf(files: readonly string[]): string {
  const stamps = files.map((file) => {
    const info = statSync(file, { throwIfNoEntry: false });
    return [resolve(file), info?.size, info?.mtimeMs];
  });
  return JSON.stringify(stamps);
}

/** Reads files once, and again only after one of them has changed. */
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
