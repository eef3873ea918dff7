import { join } from "node:path";
import { z } from "zod";
import { type Clip, isSafeId } from "../../annotations/clip.js";
import { fingerprintSchema } from "../../video/fingerprint/fingerprint.js";
import type { ClipNote } from "./clip-notes.js";
import { ifPresent, readVersionedRows, writeVersionedRows } from "./versioned-rows.js";

export const FINGERPRINTS_FILE = "fingerprints.jsonl";

export const videoIdSchema: z.ZodString = z.string().refine(isSafeId, "cannot name a file");

const record = z.object({
  video_id: videoIdSchema,
  url: z.string(),
  start: z.number().min(0),
  end: z.number().positive(),
  title: z.string().nullable().default(null),
  upload_seconds: z.number().positive().nullable().default(null),
  fingerprint: fingerprintSchema,
});

export type FingerprintRecord = z.infer<typeof record>;

/** Identifies a clip by its id, link and times. */
export function cutKey({ id, url, start, end }: Clip): string {
  return JSON.stringify([id, url, start.toFixed(2), end.toFixed(2)]);
}

export function clipOfRecord({ video_id: id, url, start, end }: FingerprintRecord): Clip {
  return { id, url, start, end };
}

/** A folder's `fingerprints.jsonl`, merged with shared ones. A fingerprint samples a clip's frames, to find it again. */
export class Fingerprints {
  private readonly records = new Map<string, FingerprintRecord>();

  private constructor(private readonly folder: string) {}

  static async read(folder: string, others: readonly string[] = []): Promise<Fingerprints> {
    const fingerprints = new Fingerprints(folder);
    for (const found of await readVersionedRows([...ifPresent(join(folder, FINGERPRINTS_FILE)), ...others], record))
      fingerprints.add(found);
    return fingerprints;
  }

  addNotes(notes: readonly ClipNote[]): void {
    for (const { clip, file } of notes) {
      // A clip cut from a re-upload (a repair) may show the wrong scene, so its fingerprint is not kept.
      if (!file || file.repair) continue;
      const { title, upload_seconds, fingerprint } = file;
      const { id, url, start, end } = clip;
      this.add({ video_id: id, url, start, end, title, upload_seconds, fingerprint });
    }
  }

  get all(): FingerprintRecord[] {
    return [...this.records.values()];
  }

  get(clip: Clip): FingerprintRecord | undefined {
    return this.records.get(cutKey(clip));
  }

  write(): void {
    const rows = [...this.records].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
    writeVersionedRows(join(this.folder, FINGERPRINTS_FILE), rows);
  }

  private add(found: FingerprintRecord): void {
    const key = cutKey(clipOfRecord(found));
    const known = this.records.get(key);
    const title = found.title ?? known?.title ?? null;
    this.records.set(key, { ...found, title, upload_seconds: found.upload_seconds ?? known?.upload_seconds ?? null });
  }
}
