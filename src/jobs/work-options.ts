import { availableParallelism } from "node:os";
import { type OptionsOf, option } from "../support/options/declare.js";
import { callback, wholeNumber } from "../support/options/values.js";
import type { Progress } from "./output/progress.js";

/** One thread reads and writes for all the others, and cannot feed more than about this many. */
const MAX_DEFAULT_THREADS = 8;

export function defaultThreads(): number {
  return Math.min(availableParallelism(), MAX_DEFAULT_THREADS);
}

/** What every command that works through many rows takes. */
export const workOptions = {
  threads: option(wholeNumber(1, 256).default(defaultThreads), {
    help: "cores for work that needs no model",
    shownDefault: `all, up to ${MAX_DEFAULT_THREADS}`,
    resume: "ignore",
  }),
  /** Called about twice a second. */
  onProgress: callback<(progress: Progress) => void>(),
};

export type WorkOptions = OptionsOf<typeof workOptions>;
