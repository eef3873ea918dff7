import { existsSync } from "node:fs";
import { join } from "node:path";
import { RecapkitError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { clipFileName } from "../annotations/clip.js";
import { type ClipNote, readNotes } from "../clip-folder/clip-notes.js";
import { clipOfRecord, cutKey, FINGERPRINTS_FILE, Fingerprints } from "../clip-folder/fingerprints-file.js";
import { isApplied, type Repair, sourceOf } from "../clip-folder/repairs-file.js";
import { isDeadLink } from "../download/causes.js";
import type { LostUpload } from "./search-candidate.js";

export interface Losses {
  /** Every clip that `fetch` was asked for and the folder lacks. */
  missing: string[];
  /** The uploads of those that have no working repair. */
  uploads: (LostUpload & { isDead: boolean })[];
  /** The repairs, less those whose own source has since died. */
  repairs: Repair[];
}

export async function readLosses(
  folder: string,
  stored: readonly Repair[],
  { fingerprints: shared, id: only }: { fingerprints: string[]; id: string[] },
): Promise<Losses> {
  const notes = readNotes(folder);
  const fingerprints = await Fingerprints.read(folder, shared);
  fingerprints.addNotes(notes);
  const wanted: ClipNote[] =
    notes.length > 0 ? notes : fingerprints.all.map((record) => ({ clip: clipOfRecord(record), caption: undefined }));
  if (wanted.length === 0)
    throw new RecapkitError(
      "input_not_found",
      `${folder} has no clips to look for, and no ${FINGERPRINTS_FILE}. Name the folder that was given to drama fetch.`,
    );
  const unknown = only.find((id) => !wanted.some(({ clip }) => clip.id === id));
  if (unknown) throw new RecapkitError("bad_option", `--id: ${folder} knows no clip called ${excerpt(unknown)}.`);

  const failures = new Map(wanted.map(({ clip, failure }) => [clip.id, failure]));
  const hasDied = (repair: Repair): boolean => {
    const failure = failures.get(repair.video_id);
    const source = sourceOf(repair, folder);
    return (
      failure?.source === source && (isDeadLink(failure.cause) || ["bad_video", "past_end"].includes(failure.cause))
    );
  };
  const repairs = stored.map(
    (repair): Repair =>
      isApplied(repair) && hasDied(repair)
        ? { ...repair, status: "doubtful", doubt: "It could not be fetched." }
        : repair,
  );
  const repaired = new Set(repairs.filter(isApplied).map(({ video_id }) => video_id));
  const missing = wanted.filter(
    ({ clip }) => (only.length === 0 || only.includes(clip.id)) && !existsSync(join(folder, clipFileName(clip.id))),
  );

  const uploads = new Map<string, Losses["uploads"][number]>();
  const sought = new Set<string>();
  for (const { clip, caption, failure } of missing.filter(({ clip }) => !repaired.has(clip.id))) {
    const upload = uploads.get(clip.url) ?? { url: clip.url, title: null, seconds: null, clips: [], isDead: false };
    uploads.set(clip.url, upload);
    const fingerprint = fingerprints.of(clip)?.fingerprint;
    upload.clips.push({ clip, isMissing: true, ...(fingerprint ? { fingerprint } : { caption }) });
    upload.isDead ||= notes.length === 0 || isDeadLink(failure?.cause ?? "") || failure?.cause === "past_end";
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
  return { missing: missing.map(({ clip }) => clip.id), uploads: [...uploads.values()], repairs };
}
