import { existsSync } from "node:fs";
import { join } from "node:path";
import { RowError } from "../../support/errors.js";
import { writeAtomically } from "../../support/files.js";
import { hashOf } from "../../support/hash.js";
import { openClipFrames } from "../eval/answer-question.js";
import type { FramePlan } from "../eval/paper-frames.js";
import type { Size } from "../video/frames.js";

/** A decoded clip, in the format that `clip.py` reads. */
export interface StoredClip extends Omit<FramePlan, "size">, Size {
  /** The file of concatenated JPEG frames. Its name is a hash of the clip's content and the frames chosen. */
  file: string;
}

/**
 * Decodes each clip once for all its rows, epochs and stages. It uses the code of `drama eval`, so the trainer sees the
 * frames that evaluation sends. A clip that does not decode is found before the first step.
 */
export class FrameStore {
  private readonly clips = new Map<string, Promise<StoredClip>>();

  /** With no folder, as in a dry run, clips are probed and not decoded. */
  constructor(
    private readonly folder: string | undefined,
    private readonly maxFrames: number,
    private readonly signal: AbortSignal,
  ) {}

  /** Throws a `RowError` for a clip that cannot be read. */
  load(path: string): Promise<StoredClip> {
    const clip =
      this.clips.get(path) ??
      this.store(path).catch((error) => {
        throw error instanceof RowError ? new RowError(error.fault.cause, `${path}: ${error.fault.message}`) : error;
      });
    this.clips.set(path, clip);
    return clip;
  }

  private async store(path: string): Promise<StoredClip> {
    const { hash, plan, frames } = await openClipFrames(path, this.maxFrames, this.signal);
    const file = `${hashOf([hash, plan])}.mjpeg`;
    const target = this.folder && join(this.folder, file);
    if (target && !existsSync(target))
      writeAtomically(target, Buffer.concat((await frames()).map(({ jpeg }) => Buffer.from(jpeg, "base64"))));
    const { size, ...timing } = plan;
    return { file, ...timing, ...size };
  }
}
