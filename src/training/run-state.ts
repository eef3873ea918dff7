import type { Progress } from "../jobs/output/progress.js";
import type { SavedState } from "../jobs/state/heartbeat.js";
import type { StateStore } from "../jobs/state/store.js";
import { messageOf } from "../support/errors.js";
import type { TrainSettings } from "./options.js";

/** Runs `work`, and saves its progress and final status where `recapkit status` reads them. */
export async function withSavedState<Result>(
  store: StateStore,
  initial: Progress,
  { signal, onProgress }: TrainSettings,
  work: (reportProgress: (progress: Progress) => void) => Promise<Result>,
): Promise<Result> {
  let progress = initial;
  const save = (status: SavedState["status"], error: string | null = null): void => {
    const state: SavedState = { status, error, progress, updated_at: new Date().toISOString() };
    store.put("meta", "state", state);
  };
  // A second signal ends the process at once, so the first is recorded when it comes.
  const saveInterruption = (): void => {
    try {
      save("interrupted");
    } catch {
      // The step under way must still finish. The next save reports the fault.
    }
  };
  signal?.addEventListener("abort", saveInterruption);
  try {
    const result = await work((latest) => {
      progress = latest;
      save(signal?.aborted ? "interrupted" : "running");
      onProgress?.(progress);
    });
    save("finished");
    return result;
  } catch (error) {
    if (signal?.aborted) save("interrupted");
    else save("error", messageOf(error));
    throw error;
  } finally {
    signal?.removeEventListener("abort", saveInterruption);
  }
}
