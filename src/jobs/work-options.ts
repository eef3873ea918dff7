import { availableParallelism } from "node:os";
import { type OptionsOf, option } from "../support/options/declare.js";
import { callback, wholeNumber } from "../support/options/values.js";
import type { Progress } from "./output/progress.js";

/** The main thread does all the reading and writing, and cannot keep more than about this many worker threads busy. */
const MAX_DEFAULT_THREADS = 8;

export function defaultThreads(): number {
  return Math.min(availableParallelism(), MAX_DEFAULT_THREADS);
}

/** The options shared by every command that processes many rows. */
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
