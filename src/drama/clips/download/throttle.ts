import { setTimeout as sleep } from "node:timers/promises";
import { RecapkitError } from "../../../support/errors.js";
import type { DownloadSettings } from "./options.js";

const FIRST_PAUSE_SECONDS = 10;

/** Spaces out one process's requests to video sites, and pauses them all while a site limits the rate. */
export class DownloadThrottle {
  private nextUploadAt = 0;
  private pausedUntil = 0;
  private secondsPaused = 0;

  constructor(private readonly settings: Pick<DownloadSettings, "sleep" | "maxWait">) {}

  /** Waits until a call may start, and returns that time. Only the first call for each video waits for `--sleep`. */
  async wait(isNewUpload: boolean, signal: AbortSignal): Promise<number> {
    for (;;) {
      const wait = Math.max(this.pausedUntil, isNewUpload ? this.nextUploadAt : 0) - Date.now();
      if (wait <= 0) break;
      await sleep(wait, undefined, { signal });
    }
    if (isNewUpload) this.nextUploadAt = Date.now() + this.settings.sleep * 1000 * (1 + Math.random());
    return Date.now();
  }

  /** Resets the backoff, unless the download began before the pause and so proves nothing about the limit. */
  recordSuccess(startedAt: number): void {
    if (startedAt >= this.pausedUntil) this.secondsPaused = 0;
  }

  /** Starts a pause, with exponential backoff, and returns its seconds. Returns 0 if another call has started one. */
  recordRateLimit(startedAt: number, logText: string): number {
    if (startedAt < this.pausedUntil) return 0;
    const seconds = Math.min(this.secondsPaused + FIRST_PAUSE_SECONDS, this.settings.maxWait - this.secondsPaused);
    if (seconds <= 0)
      throw new RecapkitError(
        "rate_limited",
        `The site still limits the rate after ${Math.round(this.secondsPaused)} s of waiting (${logText}). Run the same command later, with a longer --sleep.`,
      );
    this.secondsPaused += seconds;
    this.pausedUntil = Date.now() + seconds * 1000;
    return seconds;
  }
}
