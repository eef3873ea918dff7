import { z } from "zod";
import { nonEmptyText, numberFrom, wholeNumber } from "../support/options.js";

/** How any long job runs on `recapkit worker` processes. */
export interface QueueOptions {
  /** The URL of the Redis that they watch. With none, the job runs in this process. */
  queue?: string;
  /** Seconds of silence after which a worker's units go to the others; 15 by default. */
  workerTimeout?: number;
}

export const queueOptions = {
  queue: nonEmptyText.optional(),
  workerTimeout: numberFrom(1, 3600).optional(),
};

/** How any job reaches a hosted model. */
export interface ModelOptions extends QueueOptions {
  /** With none, nothing is sent anywhere and built-in methods run. */
  model?: string;
  /** `OPENAI_BASE_URL` by default, else OpenAI. */
  baseUrl?: string;
  /** `OPENAI_API_KEY` by default. */
  apiKey?: string;
  /** The most requests in flight; 16 by default. */
  workers?: number;
  /** Requests and tokens per minute, for each model. */
  rpm?: number;
  tpm?: number;
  /** Further tries after an unusable reply or a server error; 3 by default. */
  retries?: number;
  /** Seconds to wait for one reply; 600 by default. */
  timeout?: number;
  /** Dollars that the folder may spend, over all its runs. */
  maxCost?: number;
  /** `[MODEL=]INPUT,OUTPUT[,CACHED]`, in dollars per million tokens. */
  price?: string[];
  /** The model's context; 128,000 by default. */
  contextTokens?: number;
  /** A fixed limit on each reply. By default it follows the request, and grows after a cut-off reply. */
  maxOutputTokens?: number;
  /** The server's own by default. */
  temperature?: number;
  /** Further fields for each request. */
  extraBody?: Record<string, unknown>;
  /** Stop after this many rows in a row fail at the model; 20 by default, 0 for never. */
  maxConsecutiveFailures?: number;
  /** Send the calls through OpenAI's Batch API, at half price. */
  batch?: boolean;
  /** The server has the weights that gave the folder's stored replies, whatever its address and whatever it says. */
  sameModel?: boolean;
}

const OWN_FIELDS = ["model", "messages", "stream", "n", "max_tokens", "max_completion_tokens"];

const requestOptions = z.object({
  model: nonEmptyText.optional(),
  baseUrl: nonEmptyText.optional(),
  apiKey: z.string().optional(),
  workers: wholeNumber(1, 4096).default(16),
  rpm: numberFrom(0.1).optional(),
  tpm: numberFrom(1).optional(),
  retries: wholeNumber(0, 20).default(3),
  timeout: numberFrom(0.01, 86_400).default(600),
  price: z.array(z.string()).default([]),
  contextTokens: wholeNumber(1024).default(128_000),
  maxOutputTokens: wholeNumber(1).optional(),
  temperature: numberFrom(0, 2).optional(),
  extraBody: z
    .record(z.string(), z.unknown(), { error: "must be a JSON object" })
    .refine((body) => !OWN_FIELDS.some((name) => name in body), `cannot set ${OWN_FIELDS.join(", ")}`)
    .optional(),
});

export const modelOptions = requestOptions.extend({
  ...queueOptions,
  maxCost: numberFrom(0).optional(),
  maxConsecutiveFailures: wholeNumber(0).default(20),
  batch: z.boolean().optional(),
  sameModel: z.boolean().optional(),
});

export type ModelSettings = z.infer<typeof modelOptions> & RequestSettings;

/** Those that shape and pace single requests. */
export type RequestSettings = z.infer<typeof requestOptions> & {
  /** Sent unless the user sets them or the server refuses them. */
  defaultFields?: Record<string, unknown>;
};

/** Those that apply where there is no job to stop. */
export interface LiveModelOptions
  extends Omit<ModelOptions, "maxCost" | "maxConsecutiveFailures" | "batch" | "sameModel" | keyof QueueOptions> {
  /** A folder that keeps every reply. Without one, the latest are kept in memory. */
  cache?: string;
}

export const liveModelOptions = {
  ...requestOptions.shape,
  timeout: numberFrom(0.01, 86_400).default(120),
  cache: nonEmptyText.optional(),
};

/** A reward should not change from one call to the next. */
export function withSteadyReplies<Settings extends RequestSettings>(settings: Settings): Settings {
  return { ...settings, defaultFields: { temperature: 0 } };
}
