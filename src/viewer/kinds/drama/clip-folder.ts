import { statSync } from "node:fs";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { clipFileName, isSafeId } from "../../../drama/annotations/clip.js";
import { HttpError } from "../../../http/errors.js";
import { isWithin } from "../../../jobs/output/output-folder.js";
import { excerpt } from "../../../support/text.js";
import type { Shot } from "./details.js";

/** A folder of `VIDEO_ID.mp4` files. It finds a clip's file by id, and detects the clip's shots. */
export class ClipFolder {
  private readonly detected = new LRUCache<string, Promise<Shot[]>>({ max: 500 });
  private readonly closing = new AbortController();
  /** Detections run one at a time, so that paging through clips does not start many ffmpeg processes. */
  private queue: Promise<unknown> = Promise.resolve();

  constructor(readonly path: string) {}

  /** Returns undefined if the clip is missing, or is a symlink that leaves the folder. */
  pathOf(id: string): string | undefined {
    const path = isSafeId(id) ? join(this.path, clipFileName(id)) : undefined;
    return path && isWithin(path, this.path) && statSync(path).isFile() ? path : undefined;
  }

  require(id: string): string {
    const path = this.pathOf(id);
    if (!path) throw new HttpError(404, "no_clip", `${this.path} has no clip ${excerpt(id)}.`);
    return path;
  }

  /** Detects shots with ffmpeg and caches them. `signal` cancels the work when the client disconnects. */
  detectShots(id: string, signal: AbortSignal): Promise<Shot[]> {
    const video = this.require(id);
    const key = `${id} ${statSync(video).mtimeMs}`;
    const cached = this.detected.get(key);
    if (cached) return cached;
    const shots = this.queue.then(async () => {
      const { detectShots } = await import("../../../drama/video/shots/detect-shots.js");
      return (await detectShots({ video, signal: AbortSignal.any([signal, this.closing.signal]) })).shots;
    });
    this.detected.set(key, shots);
    this.queue = shots.catch(() => this.detected.delete(key));
    return shots;
  }

  close(): void {
    this.closing.abort();
  }
}
