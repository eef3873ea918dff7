import type { Progress } from "../output/progress.js";
import type { RunContext } from "../run.js";
import type { RunStatus } from "../scheduling/run-control.js";

/** The state of a run as it is stored. */
export interface SavedState {
  status: RunStatus | "running";
  error: string | null;
  progress: Progress;
  updated_at: string;
}

/** Reports a run's progress twice a second, to `onProgress` and to the store, where `recapkit status` reads it. */
export class Heartbeat {
  private readonly timer: NodeJS.Timeout;

  constructor(private readonly run: RunContext) {
    this.save("running");
    this.timer = setInterval(() => {
      try {
        this.save("running");
      } catch (error) {
        run.control.stop(error);
      }
    }, 500);
  }

  save(status: SavedState["status"]): void {
    if (status !== "running") this.close();
    const { folder, meter, control, settings } = this.run;
    const progress = meter.snapshot(folder.store.usage().cost_usd);
    const { reason } = control.signals.stop;
    const error = status === "error" && reason instanceof Error ? reason.message : null;
    const state: SavedState = { status, error, progress, updated_at: new Date().toISOString() };
    folder.store.put("meta", "state", state);
    settings.onProgress?.(progress);
  }

  close(): void {
    clearInterval(this.timer);
  }
}
