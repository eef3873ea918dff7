import { existsSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseIfJson } from "../../../datasets/rows.js";
import { statePath } from "../../../jobs/state/state-folder.js";
import type { Fault } from "../../../support/errors.js";
import { writeAtomically } from "../../../support/files.js";
import { type Clip, clipFileName } from "../../annotations/clip.js";
import type { Fingerprint } from "../../video/fingerprint/fingerprint.js";
import { CLIP_FOLDER_VERSION, requireKnownVersion } from "./versioned-rows.js";

/** What `drama fetch` last recorded about a clip. Each note is its own JSON file, so a crash loses none. */
export interface ClipNote {
  clip: Clip;
  caption: string | undefined;
  /** The last good cut. It is kept even if the clip's file is deleted. */
  file?: {
    bytes: number;
    /** Null for a file that another tool made. `title` and `upload_seconds` describe the video that it was cut from. */
    max_height: number | null;
    title: string | null;
    upload_seconds: number | null;
    /** Identifies the re-upload that the file was cut from in place of a dead link. Null if the link itself was used. */
    repair: string | null;
    fingerprint: Fingerprint;
    /** Set if the file is known not to be HDR. Notes of version 0.1.0 lack it, and their files may be HDR. */
    is_sdr?: true;
  };
  /** Why the last attempt to fetch the clip from `source` failed. */
  failure?: Fault & { source: string; repair: string | null };
}

function notesFolder(folder: string): string {
  return statePath(folder, "clips");
}

/** Adds `.rejected` to a clip's file name, so that wrong footage cannot reach a report or an export. */
export function rejectClipFile(folder: string, id: string): void {
  const path = join(folder, clipFileName(id));
  if (existsSync(path)) renameSync(path, `${path}.rejected`);
}

/** Undoes `rejectClipFile`, if the rejected file is the one that the clip's note describes. */
export function restoreClipFile(folder: string, id: string): void {
  const path = join(folder, clipFileName(id));
  const bytes = statSync(`${path}.rejected`, { throwIfNoEntry: false })?.size;
  if (!existsSync(path) && bytes !== undefined && bytes === readNote(folder, id)?.file?.bytes)
    renameSync(`${path}.rejected`, path);
}

export function readNote(folder: string, id: string): ClipNote | undefined {
  const path = join(notesFolder(folder), `${id}.json`);
  const stored = existsSync(path) ? parseIfJson(readFileSync(path, "utf8")) : undefined;
  if (typeof stored !== "object") return undefined;
  const { format_version, ...note } = stored as ClipNote & { format_version: number };
  requireKnownVersion(format_version, path);
  return note;
}

export function readNotes(folder: string): ClipNote[] {
  const names = existsSync(notesFolder(folder)) ? readdirSync(notesFolder(folder)).sort() : [];
  return names.flatMap((name) => (name.endsWith(".json") && readNote(folder, name.slice(0, -5))) || []);
}

export function writeNote(folder: string, note: ClipNote): void {
  const text = JSON.stringify({ format_version: CLIP_FOLDER_VERSION, ...note });
  writeAtomically(join(notesFolder(folder), `${note.clip.id}.json`), text);
}
