import { callback, wholeNumber } from "../support/options.js";
import type { Progress } from "./output/progress.js";
import { defaultThreads } from "./scheduling/threads.js";

/** What every command that works through many rows takes. */
export interface WorkOptions {
  /** For work that needs no model; one for each core by default, up to 8. */
  threads?: number;
  /** Called about twice a second. */
  onProgress?: (progress: Progress) => void;
}

export const workOptions = {
  threads: wholeNumber(1, 256).default(defaultThreads),
  onProgress: callback<(progress: Progress) => void>(),
};
