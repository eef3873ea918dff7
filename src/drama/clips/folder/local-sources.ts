import { existsSync, readFileSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";
import { STATE_FOLDER } from "../../../jobs/state/state-folder.js";
import { writeWhole } from "../../../support/files.js";
import { shortHashOf } from "../../../support/hash.js";
import { revealsPlace } from "../../../support/shareable.js";
import { linkOf } from "../../annotations/clip.js";

const STAND_IN = /^elsewhere\/([\da-f]+)\/[^/]+$/;

const recordOf = (folder: string, hash: string): string => join(folder, STATE_FOLDER, "sources-v1", hash);

/** A repair's source as `repairs.jsonl` has it. A path that would give away its place is kept in the state instead. */
export function storeSource(folder: string, source: string): string {
  if (linkOf(source) || !(isAbsolute(source) || revealsPlace(folder, resolve(folder, source)))) return source;
  const hash = shortHashOf(source);
  if (!existsSync(recordOf(folder, hash))) writeWhole(recordOf(folder, hash), source);
  return `elsewhere/${hash}/${basename(source)}`;
}

/** Undoes `storeSource`. Without the state, the source is a file that the folder lacks. */
export function restoreSource(folder: string, source: string): string {
  const hash = STAND_IN.exec(source)?.[1];
  return hash && existsSync(recordOf(folder, hash)) ? readFileSync(recordOf(folder, hash), "utf8") : source;
}
