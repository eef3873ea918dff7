import { existsSync, readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { structured } from "../../../datasets/rows.js";
import { statePath } from "../../../jobs/state/state-folder.js";
import type { Fault } from "../../../support/errors.js";
import { writeWhole } from "../../../support/files.js";
import { type Clip, clipFileName } from "../../annotations/clip.js";
import type { Fingerprint } from "../../video/fingerprint/fingerprint.js";
import { CLIP_FOLDER_VERSION, requireKnownVersion } from "./versioned-rows.js";

/** What `fetch` last learnt of one clip. Each is a file of its own, written as it happens, so a crash loses none. */
export interface ClipNote {
  clip: Clip;
  caption: string | undefined;
  /** The last good cut. It stays when the clip's file is gone. */
  file?: {
    bytes: number;
    /** Null for a file that another tool made. */
    max_height: number | null;
    title: string | null;
    upload_seconds: number | null;
    /** The repair that it was cut from, as its source and start. */
    repair: string | null;
    fingerprint: Fingerprint;
    /** Absent from notes of version 0.1.0, whose cuts of an HDR upload kept its colours. */
    is_sdr?: true;
  };
  /** Why the last try at `source` failed. */
  failure?: Fault & { source: string; repair: string | null };
}

function notesFolder(folder: string): string {
  return statePath(folder, "clips");
}

/** Renames a clip's file, so that a file of other footage cannot pass for it in a report or an export. */
export function setAside(folder: string, id: string): void {
  const path = join(folder, clipFileName(id));
  if (existsSync(path)) renameSync(path, `${path}.rejected`);
}

/** Undoes `setAside`, where the file that was set aside is the one that the clip's note tells of. */
export function putBack(folder: string, id: string): void {
  const path = join(folder, clipFileName(id));
  const bytes = statSync(`${path}.rejected`, { throwIfNoEntry: false })?.size;
  if (!existsSync(path) && bytes !== undefined && bytes === readNote(folder, id)?.file?.bytes)
    renameSync(`${path}.rejected`, path);
}

export function readNote(folder: string, id: string): ClipNote | undefined {
  const path = join(notesFolder(folder), `${id}.json`);
  const stored = existsSync(path) ? structured(readFileSync(path, "utf8")) : undefined;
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
  writeWhole(join(notesFolder(folder), `${note.clip.id}.json`), text);
}
