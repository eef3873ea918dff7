import { setTimeout as sleep } from "node:timers/promises";
import { RecapkitError } from "../../../support/errors.js";
import type { DownloadSettings } from "./options.js";

const FIRST_PAUSE_SECONDS = 10;

/** Spaces out all the visits of one process, and holds them all back while a site limits the rate. */
export class Pacer {
  private nextVisitAt = 0;
  private pausedUntil = 0;
  private waited = 0;

  constructor(private readonly settings: Pick<DownloadSettings, "sleep" | "maxWait">) {}

  /** Resolves to the time at which the call may start. A visit is the first call about an upload. */
  async turn(isVisit: boolean, signal: AbortSignal): Promise<number> {
    for (;;) {
      const wait = Math.max(this.pausedUntil, isVisit ? this.nextVisitAt : 0) - Date.now();
      if (wait <= 0) break;
      await sleep(wait, undefined, { signal });
    }
    if (isVisit) this.nextVisitAt = Date.now() + this.settings.sleep * 1000 * (1 + Math.random());
    return Date.now();
  }

  /** A download that began before the pause says nothing of whether the limit has lifted. */
  downloaded(startedAt: number): void {
    if (startedAt >= this.pausedUntil) this.waited = 0;
  }

  /** Gives the seconds of the new pause, which doubles each time, or 0 if another call has begun one. */
  limited(startedAt: number, said: string): number {
    if (startedAt < this.pausedUntil) return 0;
    const seconds = Math.min(this.waited + FIRST_PAUSE_SECONDS, this.settings.maxWait - this.waited);
    if (seconds <= 0)
      throw new RecapkitError(
        "rate_limited",
        `The site still limits the rate after ${Math.round(this.waited)} s of waiting (${said}). Run the same command later, with a longer --sleep.`,
      );
    this.waited += seconds;
    this.pausedUntil = Date.now() + seconds * 1000;
    return seconds;
  }
}
