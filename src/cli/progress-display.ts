import { SingleBar } from "cli-progress";
import { progressLine } from "../jobs/command/render.js";
import type { Progress } from "../jobs/output/progress.js";

const LOG_EVERY_MS = 15_000;
const BAR_WIDTH = 20;

/** Shows progress on stderr: as a bar on a terminal, and otherwise as a line every 15 seconds. */
export class ProgressDisplay {
  private bar: SingleBar | undefined;
  private loggedAt = Date.now();

  show(progress: Progress): void {
    const line = progressLine(progress);
    if (process.stderr.isTTY) {
      const total = Math.max(1, progress.total ?? 0);
      const done = progress.total === null ? 0 : progress.done;
      if (!this.bar) {
        this.bar = new SingleBar({
          format: "{bar} {line}",
          barsize: BAR_WIDTH,
          barCompleteChar: "█",
          barIncompleteChar: "░",
          clearOnComplete: true,
          linewrap: true,
        });
        this.bar.start(total, done, { line });
      }
      this.bar.setTotal(total);
      this.bar.update(done, { line: line.slice(0, (process.stderr.columns || 80) - BAR_WIDTH - 2) });
    } else if (Date.now() - this.loggedAt >= LOG_EVERY_MS) {
      this.loggedAt = Date.now();
      process.stderr.write(`${line}\n`);
    }
  }

  notice(message: string): void {
    this.close();
    process.stderr.write(`${message}\n`);
  }

  close(): void {
    this.bar?.stop();
    this.bar = undefined;
  }
}
