import { z } from "zod";
import { type DownloadOptions, downloadOptions } from "../drama/clips/download/options.js";
import { workOptions } from "../jobs/work-options.js";
import { abortSignal, callback, nonEmptyText, requiredText, wholeNumber } from "../support/options.js";

/** The flags of `recapkit worker`, in camel case. All else comes with each job. */
export interface WorkerOptions extends Pick<DownloadOptions, "cookies" | "cookiesFromBrowser" | "proxy"> {
  /** The URL of the Redis that jobs name. */
  queue: string;
  /** `OPENAI_API_KEY` by default. It goes only to `baseUrl`, else to `OPENAI_BASE_URL`, else to OpenAI. */
  apiKey?: string;
  /** In place of a job's, such as a server on this machine. */
  baseUrl?: string;
  /** The servers that may be sent `RECAPKIT_JUDGE_KEY` and `RECAPKIT_EMBEDDER_KEY`, when a job names them. */
  judgeUrl?: string;
  embedderUrl?: string;
  /** The most requests in flight for each job, in place of the job's number. */
  workers?: number;
  /** For work that needs no model; one for each core by default, up to 8. */
  threads?: number;
  /** Ends the worker. Its units go to the others. */
  signal?: AbortSignal;
  onNotice?: (message: string) => void;
}

const { cookies, cookiesFromBrowser, proxy } = downloadOptions;

export const workerOptions = z.strictObject({
  queue: requiredText,
  apiKey: z.string().optional(),
  baseUrl: nonEmptyText.optional(),
  judgeUrl: nonEmptyText.optional(),
  embedderUrl: nonEmptyText.optional(),
  workers: wholeNumber(1, 4096).optional(),
  threads: workOptions.threads,
  ...{ cookies, cookiesFromBrowser, proxy },
  signal: abortSignal,
  onNotice: callback<(message: string) => void>(),
});

export type WorkerSettings = z.infer<typeof workerOptions>;
