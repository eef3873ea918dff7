import type { Fault } from "../../../support/errors.js";
import { type Clip, isSameCut } from "../../annotations/clip.js";
import { readNote } from "./clip-notes.js";
import { isDistrusted, type Repair, readRepairs, repairKey } from "./repairs-file.js";

/** Returns a fault if the clip's file is outdated. `cut` is the clip as the annotations now give it. */
export type OutdatedCheck = (videoId: string, cut: Clip | undefined) => Fault | undefined;

const CUT_CHANGED = "Its file was cut for another link or other times. To cut it again: recapkit drama fetch";
const BAD_REPAIR =
  "Its file was cut from a repair that is doubtful or rejected. To decide on it: recapkit drama locate";

/** Creates a check for clip files that were cut for other times, or from a distrusted repair (a match in a re-upload). */
export async function createOutdatedCheck(folder: string): Promise<OutdatedCheck> {
  const repairs = await readRepairs(folder);
  const keyOf = (repair: Repair): string => `${repair.video_id} ${repairKey(repair)}`;
  const distrusted = new Set(repairs.filter(isDistrusted).map(keyOf));
  for (const repair of repairs) if (!isDistrusted(repair)) distrusted.delete(keyOf(repair));
  return (videoId, cut) => {
    const note = readNote(folder, videoId);
    if (!note?.file) return undefined;
    if (cut && !isSameCut(note.clip, cut)) return { cause: "outdated_clip", message: CUT_CHANGED };
    if (distrusted.has(`${videoId} ${note.file.repair}`)) return { cause: "outdated_clip", message: BAD_REPAIR };
    return undefined;
  };
}
