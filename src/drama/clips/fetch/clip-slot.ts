import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { MapContext } from "../../../jobs/job.js";
import { type Fault, faultOf, RowError } from "../../../support/errors.js";
import { moveIntoPlace } from "../../../support/files.js";
import { clipFileName, isSameCut } from "../../annotations/clip.js";
import { probeVideo, type Video } from "../../video/probe.js";
import { cutVerified, inspectClip } from "../clip-file.js";
import type { Listing } from "../download/uploads.js";
import { type ClipNote, readNote, setAside, writeNote } from "../folder/clip-notes.js";
import { isSameFootage } from "../folder/same-footage.js";
import type { WantedClip } from "./plan-uploads.js";

export interface SlotSettings {
  out: string;
  maxHeight: number;
  /** Whether a clip that was cut to another height limit counts as missing, and whether changed footage is taken. */
  overwrite: boolean;
}

/** One clip's place in the folder: its file, and the note that vouches for it. */
export class ClipSlot {
  private readonly path: string;
  private readonly note: ClipNote | undefined;
  /** The file there is damaged, or was cut for other times or from a repair that no longer holds. */
  private isWrong: boolean;

  constructor(
    readonly wanted: WantedClip,
    private readonly settings: SlotSettings,
  ) {
    this.path = join(settings.out, clipFileName(wanted.clip.id));
    const note = readNote(settings.out, wanted.clip.id);
    const isWithdrawn = note?.file?.repair && note.file.repair !== wanted.repair;
    this.note = note && isSameCut(note.clip, wanted.clip) && !isWithdrawn ? note : undefined;
    this.isWrong = note?.file !== undefined && !this.note;
  }

  private get bytes(): number | undefined {
    return statSync(this.path, { throwIfNoEntry: false })?.size;
  }

  /** Whether there is a file that will probably do. It costs no decoding. */
  get seemsFilled(): boolean {
    const { bytes, note, settings } = this;
    const isOtherHeight = note?.file?.bytes === bytes && note?.file?.max_height !== settings.maxHeight;
    return bytes !== undefined && !this.isWrong && !(settings.overwrite && isOtherHeight);
  }

  /**
   * A file that we did not write, such as one from the original's script, is decoded once before it is trusted. One that
   * we did write is cut again if it is in HDR.
   */
  async isFilled({ signal, notice }: MapContext): Promise<boolean> {
    const { bytes } = this;
    if (bytes === undefined || !this.seemsFilled) return false;
    const file = this.note?.file;
    if (file?.bytes === bytes && (file.is_sdr || file.max_height === null)) return true;
    try {
      if (file?.bytes === bytes) {
        // It stays until a better cut replaces it.
        if ((await probeVideo(this.path, signal)).corrections) return false;
        this.record({ file: { ...file, is_sdr: true }, failure: this.note?.failure });
        return true;
      }
      const fingerprint = await inspectClip(this.path, this.wanted.clip, signal);
      const { title = null, upload_seconds = null } = this.note?.file ?? {};
      this.record({ file: { bytes, max_height: null, title, upload_seconds, repair: null, fingerprint } });
      return true;
    } catch (error) {
      notice(`${this.path}: ${faultOf(error).message} Fetching it again.`);
      this.isWrong = true;
      return false;
    }
  }

  /** The fault, if this source was found to be gone for good. */
  removedAt(source: string): Fault | undefined {
    const { failure } = this.note ?? {};
    return failure?.cause === "removed" && failure.source === source ? failure : undefined;
  }

  /** `video` starts `lateBy` seconds into the upload. */
  async fill(video: Video, lateBy: number, upload: Omit<Listing, "url">, context: MapContext): Promise<void> {
    const { cut, repair, known } = this.wanted;
    const { maxHeight, overwrite } = this.settings;
    const span = { start: Math.max(0, cut.start - lateBy), end: cut.end - lateBy };
    const { path, fingerprint } = await cutVerified(video, span, { maxHeight, ...context });
    // A new height is no reason to swap a good clip for other footage.
    const takesAny = overwrite && (this.bytes === undefined || this.isWrong);
    if (known && !takesAny && !(await isSameFootage({ path, fingerprint }, known, context.signal))) {
      rmSync(path);
      throw new RowError(
        "other_footage",
        "The video does not show there what the clip's fingerprint does, so it has been edited. Give it to drama locate, or take it as it is by deleting any clip file and adding --overwrite.",
      );
    }
    const [title, upload_seconds] = repair ? [null, null] : [upload.title, upload.seconds];
    const bytes = statSync(path).size;
    // In this order, a crash never leaves a note beside a file that it is not about.
    rmSync(this.path, { force: true });
    this.record({ file: { bytes, max_height: maxHeight, is_sdr: true, title, upload_seconds, repair, fingerprint } });
    moveIntoPlace(path, this.path);
  }

  /** Whether the clip is there after all, as an earlier cut at another height or in HDR. */
  failed(source: string, { cause, message }: Fault): boolean {
    if (this.isWrong) setAside(this.settings.out, this.wanted.clip.id);
    this.record({ file: this.note?.file, failure: { cause, message, source, repair: this.wanted.repair } });
    return this.bytes !== undefined;
  }

  private record(news: Pick<ClipNote, "file" | "failure">): void {
    writeNote(this.settings.out, { clip: this.wanted.clip, caption: this.wanted.caption, ...news });
  }
}
