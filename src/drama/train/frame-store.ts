import { existsSync } from "node:fs";
import { join } from "node:path";
import { RowError } from "../../support/errors.js";
import { writeWhole } from "../../support/files.js";
import { hashOf } from "../../support/hash.js";
import { openClipFrames } from "../eval/viewing.js";

/** As `clip.py` reads it. */
export interface StoredClip {
  /** Holds the JPEGs one after another. Its name changes with the clip's content. */
  file: string;
  numbers: number[];
  total: number;
  rate: number;
  width: number;
  height: number;
}

/**
 * Decodes each clip once, by the code of `drama eval`, for all its rows, epochs and stages. So the trainer sees the
 * frames that evaluation sends, and a clip that does not decode is found before the first step.
 */
export class FrameStore {
  private readonly clips = new Map<string, Promise<StoredClip>>();

  /** With no folder, clips are only probed. */
  constructor(
    private readonly folder: string | undefined,
    private readonly maxFrames: number,
    private readonly signal: AbortSignal,
  ) {}

  /** Throws a `RowError` for a clip that cannot be read. */
  clipAt(path: string): Promise<StoredClip> {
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
    const stored = this.folder && join(this.folder, file);
    if (stored && !existsSync(stored))
      writeWhole(stored, Buffer.concat((await frames()).map(({ jpeg }) => Buffer.from(jpeg, "base64"))));
    const { size, ...timing } = plan;
    return { file, ...timing, ...size };
  }
}
