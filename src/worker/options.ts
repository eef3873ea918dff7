import { z } from "zod";
import { downloadOptions } from "../drama/clips/download/options.js";
import { modelOptions } from "../jobs/model-options.js";
import { workOptions } from "../jobs/work-options.js";
import { amend, group, option } from "../support/options/declare.js";
import { abortSignal, noticeCallback, optionalText, requiredText } from "../support/options/values.js";

const { cookies, cookiesFromBrowser, proxy } = downloadOptions;

/** The options of `recapkit worker`, which works on jobs from a Redis queue. Each job brings its other settings. */
export const workerOptions = z.strictObject({
  queue: option(requiredText, {
    help: "such as redis://host:6379; its password may be in $RECAPKIT_QUEUE_PASSWORD",
    value: "url",
  }),
  ...group("Model", {
    baseUrl: amend(modelOptions.baseUrl, {
      help: "a server to use, such as one on this machine",
      shownDefault: "the job's",
    }),
    apiKey: amend(modelOptions.apiKey, { help: "the key for that server, else for $OPENAI_BASE_URL or OpenAI" }),
    judgeUrl: option(optionalText, {
      help: "the server that gets $RECAPKIT_JUDGE_KEY, when a job names it",
      value: "url",
    }),
    embedderUrl: option(optionalText, {
      help: "the server that gets $RECAPKIT_EMBEDDER_KEY, when a job names it",
      value: "url",
    }),
    classifierUrl: option(optionalText, {
      help: "the server that gets $RECAPKIT_CLASSIFIER_KEY, when a job names it",
      value: "url",
    }),
    workers: option(modelOptions.workers.unwrap().optional(), {
      help: "most requests in flight for each job",
      shownDefault: "the job's",
    }),
  }),
  cookies,
  cookiesFromBrowser,
  proxy,
  threads: workOptions.threads,
  /** Stops the worker. Its unfinished work goes back to the queue for other workers. */
  signal: abortSignal,
  onNotice: noticeCallback,
});

export type WorkerOptions = z.input<typeof workerOptions>;
