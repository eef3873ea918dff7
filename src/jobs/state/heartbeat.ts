import type { RunReport } from "../job.js";
import type { Progress, ProgressMeter } from "../output/progress.js";
import type { Stopper } from "../scheduling/stop-controller.js";
import type { Store } from "./store.js";

/** What a run saves about itself twice a second. */
export interface SavedState {
  status: RunReport["status"] | "running";
  error: string | null;
  progress: Progress;
  updated_at: string;
}

/** Tells the caller and `status` how a run is going. */
export class Heartbeat {
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly store: Store,
    private readonly meter: ProgressMeter,
    private readonly stopper: Stopper,
    private readonly onProgress?: (progress: Progress) => void,
  ) {
    this.save("running");
    this.timer = setInterval(() => {
      try {
        this.save("running");
      } catch (error) {
        stopper.stop(error);
      }
    }, 500);
  }

  save(status: SavedState["status"]): void {
    if (status !== "running") this.close();
    const progress = this.meter.snapshot(this.store.usage().cost_usd);
    const { reason } = this.stopper.signals.stop;
    const error = status === "error" && reason instanceof Error ? reason.message : null;
    const state: SavedState = { status, error, progress, updated_at: new Date().toISOString() };
    this.store.put("meta", "state", state);
    this.onProgress?.(progress);
  }

  close(): void {
    clearInterval(this.timer);
  }
}
