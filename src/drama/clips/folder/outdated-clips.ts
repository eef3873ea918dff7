import type { Fault } from "../../../support/errors.js";
import { type Clip, isSameCut } from "../../annotations/clip.js";
import { readNote } from "./clip-notes.js";
import { isDistrusted, type Repair, readRepairs, repairKey } from "./repairs-file.js";

/** `cut` is what the annotations say now, where they say it. */
export type OutdatedCheck = (videoId: string, cut: Clip | undefined) => Fault | undefined;

const OTHER_CUT = "Its file was cut for another link or other times. To cut it again: recapkit drama fetch";
const OTHER_REPAIR =
  "Its file was cut from a repair that is doubtful or rejected. To decide on it: recapkit drama locate";

/** Finds the files that `fetch` cut when the annotations, or the folder's repairs, said something else. */
export async function outdatedCheck(folder: string): Promise<OutdatedCheck> {
  const repairs = await readRepairs(folder);
  const nameOf = (one: Repair): string => `${one.video_id} ${repairKey(one)}`;
  const distrusted = new Set(repairs.filter(isDistrusted).map(nameOf));
  for (const one of repairs) if (!isDistrusted(one)) distrusted.delete(nameOf(one));
  return (videoId, cut) => {
    const note = readNote(folder, videoId);
    if (!note?.file) return undefined;
    if (cut && !isSameCut(note.clip, cut)) return { cause: "outdated_clip", message: OTHER_CUT };
    if (distrusted.has(`${videoId} ${note.file.repair}`)) return { cause: "outdated_clip", message: OTHER_REPAIR };
    return undefined;
  };
}
