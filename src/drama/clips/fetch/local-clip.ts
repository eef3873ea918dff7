import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { MapContext } from "../../../jobs/job.js";
import { type Fault, RowError, rowFaultOrThrow } from "../../../support/errors.js";
import { moveIntoPlace } from "../../../support/files.js";
import { clipFileName, isSameCut } from "../../annotations/clip.js";
import { probeVideo, type Video } from "../../video/probe.js";
import { cutVerified, inspectClip } from "../clip-file.js";
import type { Listing } from "../download/uploads.js";
import { type ClipNote, readNote, rejectClipFile, writeNote } from "../folder/clip-notes.js";
import { isSameFootage } from "../folder/same-footage.js";
import type { FetchSettings } from "./options.js";
import type { WantedClip } from "./plan-uploads.js";

export type OutputSettings = Pick<FetchSettings, "out" | "maxHeight" | "overwrite">;

/**
 * One clip in the output folder: its video file, and the note that records how the file was made. A clip is cut from its
 * upload (the source video) or, if that is gone, from a repair: the same scene in another video.
 */
export class LocalClip {
  private readonly path: string;
  private readonly note: ClipNote | undefined;
  /** The existing file is damaged, or was cut for other times or from a repair that no longer applies. */
  private isInvalid: boolean;

  constructor(
    readonly wanted: WantedClip,
    private readonly settings: OutputSettings,
  ) {
    this.path = join(settings.out, clipFileName(wanted.clip.id));
    const note = readNote(settings.out, wanted.clip.id);
    const hasStaleRepair = note?.file?.repair && note.file.repair !== wanted.repair;
    this.note = note && isSameCut(note.clip, wanted.clip) && !hasStaleRepair ? note : undefined;
    this.isInvalid = note?.file !== undefined && !this.note;
  }

  private get bytes(): number | undefined {
    return statSync(this.path, { throwIfNoEntry: false })?.size;
  }

  /** Whether a usable file seems to exist. Unlike `verify`, this decodes nothing. */
  get seemsPresent(): boolean {
    const { bytes, note, settings } = this;
    const isOtherHeight = note?.file?.bytes === bytes && note?.file?.max_height !== settings.maxHeight;
    return bytes !== undefined && !this.isInvalid && !(settings.overwrite && isOtherHeight);
  }

  /**
   * Whether a usable file exists. A file from another tool (its note has a null `max_height`) is decoded once before it
   * is trusted. One that recapkit cut is unusable if it still needs `corrections`, such as HDR to SDR.
   */
  async verify({ signal, notice }: MapContext): Promise<boolean> {
    const { bytes } = this;
    if (bytes === undefined || !this.seemsPresent) return false;
    const file = this.note?.file;
    if (file?.bytes === bytes && (file.is_sdr || file.max_height === null)) return true;
    try {
      if (file?.bytes === bytes) {
        // The HDR file is kept until a new cut replaces it.
        if ((await probeVideo(this.path, signal)).corrections) return false;
        this.saveNote({ file: { ...file, is_sdr: true }, failure: this.note?.failure });
        return true;
      }
      const fingerprint = await inspectClip(this.path, this.wanted.clip, signal);
      const { title = null, upload_seconds = null } = this.note?.file ?? {};
      this.saveNote({ file: { bytes, max_height: null, title, upload_seconds, repair: null, fingerprint } });
      return true;
    } catch (error) {
      notice(`${this.path}: ${rowFaultOrThrow(error).message} Fetching it again.`);
      this.isInvalid = true;
      return false;
    }
  }

  /** The recorded fault, if an earlier run found that this source was permanently removed. */
  findRemoval(source: string): Fault | undefined {
    const { failure } = this.note ?? {};
    return failure?.cause === "removed" && failure.source === source ? failure : undefined;
  }

  /** Cuts the clip from `video`, which starts `offset` seconds into the upload, and moves it into place. */
  async cutFrom(video: Video, offset: number, upload: Omit<Listing, "url">, context: MapContext): Promise<void> {
    const { cut, repair, known } = this.wanted;
    const { maxHeight, overwrite } = this.settings;
    const span = { start: Math.max(0, cut.start - offset), end: cut.end - offset };
    const { path, fingerprint } = await cutVerified(video, span, { maxHeight, ...context });
    // The cut must match the `known` fingerprint. `overwrite` waives that only if there is no good clip to lose.
    const acceptsAnyFootage = overwrite && (this.bytes === undefined || this.isInvalid);
    if (known && !acceptsAnyFootage && !(await isSameFootage({ path, fingerprint }, known, context.signal))) {
      rmSync(path);
      throw new RowError(
        "other_footage",
        "The footage at these times does not match the clip's fingerprint, so the video has been edited. Give it to drama locate. To accept this footage, delete the clip's file if it exists and add --overwrite.",
      );
    }
    const [title, upload_seconds] = repair ? [null, null] : [upload.title, upload.seconds];
    const bytes = statSync(path).size;
    // The old file goes first, so that a crash never leaves a note that describes another file.
    rmSync(this.path, { force: true });
    this.saveNote({ file: { bytes, max_height: maxHeight, is_sdr: true, title, upload_seconds, repair, fingerprint } });
    moveIntoPlace(path, this.path);
  }

  /** Records a failure. Returns whether an earlier cut, at another height or in HDR, is still there. */
  recordFailure(source: string, { cause, message }: Fault): boolean {
    if (this.isInvalid) rejectClipFile(this.settings.out, this.wanted.clip.id);
    this.saveNote({ file: this.note?.file, failure: { cause, message, source, repair: this.wanted.repair } });
    return this.bytes !== undefined;
  }

  private saveNote(update: Pick<ClipNote, "file" | "failure">): void {
    writeNote(this.settings.out, { clip: this.wanted.clip, caption: this.wanted.caption, ...update });
  }
}
