import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { STATE_FOLDER } from "../../jobs/state/state-folder.js";
import { writeWhole } from "../../support/files.js";
import { clipFileName } from "../annotations/clip.js";
import { CLIPS_FOLDER } from "../annotations/find-dataset.js";

/**
 * Adds these clips to the list of those that builds have planned in this folder. If the plan was complete, it removes
 * the others on the list, which were cut with other settings or from videos that are gone. No other file is touched.
 */
export function settleOwnClips(out: string, planned: ReadonlySet<string>, isComplete: boolean): void {
  const path = join(out, STATE_FOLDER, "clips-v1.json");
  const earlier: string[] = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : [];
  const others = earlier.filter((id) => !planned.has(id));
  for (const id of isComplete ? others : [])
    rmSync(join(out, CLIPS_FOLDER, basename(clipFileName(id))), { force: true });
  writeWhole(path, JSON.stringify([...planned, ...(isComplete ? [] : others)]));
}
