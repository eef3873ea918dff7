import { existsSync } from "node:fs";
import { join } from "node:path";
import { RecapkitError } from "../../../support/errors.js";
import { excerpt } from "../../../support/text.js";
import { clipFileName } from "../../annotations/clip.js";
import { needsOtherSource } from "../download/failure-causes.js";
import { type ClipNote, readNotes, rejectClipFile, restoreClipFile } from "../folder/clip-notes.js";
import { clipOfRecord, cutKey, FINGERPRINTS_FILE, Fingerprints } from "../folder/fingerprints-file.js";
import { isApplied, isDistrusted, NOT_FETCHED, type Repair, repairKey, repairsFor } from "../folder/repairs-file.js";
import type { LostUpload } from "./search-candidate.js";

type SoughtUpload = LostUpload & { isDead: boolean };

/** What a clip folder lacks, and the repairs that it has. A repair says where a missing clip is in another video. */
export interface MissingClips {
  /** The ids of the clips that `drama fetch` was asked for and the folder lacks. */
  missing: string[];
  /** The source videos of the missing clips that have no working repair. */
  uploads: SoughtUpload[];
  /** The stored repairs. Any whose source `drama fetch` could not use is marked doubtful. */
  repairs: Repair[];
}

/** Finds the missing clips. It also saves shared fingerprints, and rejects files cut from distrusted repairs. */
export async function findMissingClips(
  folder: string,
  stored: readonly Repair[],
  { fingerprints: sharedFiles, id: onlyIds, accept }: Record<"fingerprints" | "id" | "accept", string[]>,
): Promise<MissingClips> {
  const notes = readNotes(folder);
  const fingerprints = await Fingerprints.read(folder, sharedFiles);
  fingerprints.addNotes(notes);
  const wanted: ClipNote[] =
    notes.length > 0 ? notes : fingerprints.all.map((record) => ({ clip: clipOfRecord(record), caption: undefined }));
  if (wanted.length === 0)
    throw new RecapkitError(
      "input_not_found",
      `${folder} has no clips to look for, and no ${FINGERPRINTS_FILE}. Name the folder that was given to drama fetch.`,
    );
  const notesById = new Map(wanted.map((note) => [note.clip.id, note]));
  const unknown = onlyIds.find((id) => !notesById.has(id));
  if (unknown) throw new RecapkitError("bad_option", `--id: ${folder} knows no clip called ${excerpt(unknown)}.`);

  const clips = wanted.map(({ clip }) => clip);
  const repairs = repairsFor(clips, stored).map((repair): Repair => {
    const { failure, file } = notesById.get(repair.video_id) ?? {};
    const key = repairKey(repair);
    if (file?.repair === key && isDistrusted(repair)) rejectClipFile(folder, repair.video_id);
    else if (file?.repair === key && accept.includes(repair.video_id)) restoreClipFile(folder, repair.video_id);
    const isSourceDead =
      failure?.repair === key && needsOtherSource(failure.cause) && !accept.includes(repair.video_id);
    return isApplied(repair) && isSourceDead ? { ...repair, status: "doubtful", doubt: NOT_FETCHED } : repair;
  });
  const repaired = new Set(repairs.filter(isApplied).map(({ video_id }) => video_id));
  const missing = wanted.filter(
    ({ clip }) =>
      (onlyIds.length === 0 || onlyIds.includes(clip.id)) && !existsSync(join(folder, clipFileName(clip.id))),
  );

  // Shared fingerprints are saved, since `drama fetch` checks its cuts against them.
  if (sharedFiles.length > 0) fingerprints.write();

  const unrepaired = missing.filter(({ clip }) => !repaired.has(clip.id));
  const uploads = groupLostClips(unrepaired, fingerprints, notes.length > 0);
  return { missing: missing.map(({ clip }) => clip.id), uploads, repairs };
}

/** Groups missing clips by source video. If one has no fingerprint, the video's other clips are added to help place it. */
function groupLostClips(lost: readonly ClipNote[], fingerprints: Fingerprints, wasFetched: boolean): SoughtUpload[] {
  const uploads = new Map<string, SoughtUpload>();
  const sought = new Set<string>();
  for (const { clip, caption, failure } of lost) {
    const upload = uploads.get(clip.url) ?? { url: clip.url, title: null, seconds: null, clips: [], isDead: false };
    uploads.set(clip.url, upload);
    const fingerprint = fingerprints.get(clip)?.fingerprint;
    upload.clips.push({ clip, isMissing: true, ...(fingerprint ? { fingerprint } : { caption }) });
    upload.isDead ||= !wasFetched || needsOtherSource(failure?.cause ?? "");
    sought.add(cutKey(clip));
  }
  for (const record of fingerprints.all) {
    const upload = uploads.get(record.url);
    if (!upload) continue;
    upload.title ??= record.title;
    upload.seconds ??= record.upload_seconds;
    const clip = clipOfRecord(record);
    if (!sought.has(cutKey(clip)) && upload.clips.some(({ fingerprint }) => !fingerprint))
      upload.clips.push({ clip, isMissing: false, fingerprint: record.fingerprint });
  }
  return [...uploads.values()];
}
