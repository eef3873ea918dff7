import { existsSync, readFileSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";
import { STATE_FOLDER } from "../../../jobs/state/state-folder.js";
import { writeAtomically } from "../../../support/files.js";
import { shortHashOf } from "../../../support/hash.js";
import { revealsLocation } from "../../../support/shareable.js";
import { normaliseLink } from "../../annotations/clip.js";

const PLACEHOLDER = /^elsewhere\/([\da-f]+)\/[^/]+$/;

const statePathFor = (folder: string, hash: string): string => join(folder, STATE_FOLDER, "sources-v1", hash);

/**
 * Prepares a video's link or path for `repairs.jsonl`, the shared list of where clips with dead links can be found. A path
 * that would reveal local folder names is replaced by a placeholder, and kept in the folder's private state.
 */
export function toShareableSource(folder: string, source: string): string {
  if (normaliseLink(source) || !(isAbsolute(source) || revealsLocation(folder, resolve(folder, source)))) return source;
  const hash = shortHashOf(source);
  if (!existsSync(statePathFor(folder, hash))) writeAtomically(statePathFor(folder, hash), source);
  return `elsewhere/${hash}/${basename(source)}`;
}

/** Undoes `toShareableSource`. If the state is gone, the placeholder is returned, and names a missing file. */
export function fromShareableSource(folder: string, source: string): string {
  const hash = PLACEHOLDER.exec(source)?.[1];
  return hash && existsSync(statePathFor(folder, hash)) ? readFileSync(statePathFor(folder, hash), "utf8") : source;
}
