import { z } from "zod";
import { shortHashOf } from "../support/hash.js";
import { amend, group, option, type SettingsOf } from "../support/options/declare.js";
import { onlyWithModel } from "../support/options/resume.js";
import { jsonObject, numberFrom, optionalText, wholeNumber } from "../support/options/values.js";

export const MODEL_HEADING = "Model (with none, nothing is sent and built-in methods run)";
const COST_HEADING = "Cost and rate limits";

/** The first limit on a reply's tokens, where the user sets none. It is raised after a reply is cut off. */
export const FIRST_OUTPUT_TOKENS = 8192;

export const WORKER_TIMEOUT_SECONDS = 15;

/** Request fields that recapkit sets itself. */
const RESERVED_FIELDS = ["model", "messages", "stream", "n", "max_tokens", "max_completion_tokens"];

/** How a long job runs on `recapkit worker` processes. */
export const queueOptions = group(
  "On many machines",
  {
    queue: option(optionalText, {
      help: "run on the recapkit worker processes that watch this Redis; keys stay with them",
      value: "url",
    }),
    workerTimeout: option(numberFrom(1, 3600).optional(), {
      help: "silence after which a worker's units go to other workers",
      shownDefault: String(WORKER_TIMEOUT_SECONDS),
      value: "seconds",
    }),
  },
  { resume: "ignore" },
);

const chatOptions = group(MODEL_HEADING, {
  model: option(optionalText, { help: "a model on any OpenAI-compatible server", value: "name" }),
  // A folder checks the server's weights instead of its address.
  baseUrl: option(optionalText, {
    help: "the server's address",
    value: "url",
    shownDefault: "$OPENAI_BASE_URL, else OpenAI",
    resume: "ignore",
  }),
  apiKey: option(z.string().optional(), {
    help: "the server's key",
    value: "key",
    shownDefault: "$OPENAI_API_KEY, which keeps it out of ps",
    resume: "ignore",
  }),
  // These two are the remedy for rows that failed, so a rerun may change them.
  contextTokens: option(wholeNumber(1024).default(128_000), { help: "the model's context length", resume: "ignore" }),
  maxOutputTokens: option(wholeNumber(1).optional(), {
    help: "fixed limit on a reply",
    shownDefault: `${FIRST_OUTPUT_TOKENS}, raised if cut off`,
    resume: "ignore",
  }),
  temperature: option(numberFrom(0, 2).optional(), {
    help: "sampling temperature",
    shownDefault: "the server's",
    stored: onlyWithModel,
  }),
  extraBody: option(
    jsonObject
      .refine((body) => !RESERVED_FIELDS.some((name) => name in body), `cannot set ${RESERVED_FIELDS.join(", ")}`)
      .optional(),
    // It may hold a secret.
    { help: 'more request fields, such as {"reasoning_effort":"low"}', stored: (body) => shortHashOf(body) },
  ),
});

/** `--timeout`, whose default depends on how long a command's replies take. */
export function timeoutOption(seconds: number): z.ZodDefault<z.ZodNumber> {
  return option(numberFrom(0.01, 86_400).default(seconds), {
    help: "how long to wait for one reply",
    value: "seconds",
    heading: COST_HEADING,
    resume: "ignore",
  });
}

const rateOptions = group(
  COST_HEADING,
  {
    price: option(z.array(z.string()).default([]), {
      help: "dollars per million tokens",
      value: "[model=]in,out[,cached]",
      shownDefault: "list prices",
    }),
    workers: option(wholeNumber(1, 4096).default(16), { help: "most requests in flight" }),
    rpm: option(numberFrom(0.1).optional(), { help: "requests per minute, for each model", value: "n" }),
    tpm: option(numberFrom(1).optional(), { help: "tokens per minute, for each model", value: "n" }),
    retries: option(wholeNumber(0, 20).default(3), { help: "further tries after a bad reply or server error" }),
    timeout: timeoutOption(600),
  },
  { resume: "ignore" },
);

/** How a long job calls a hosted model. */
export const modelOptions = {
  ...chatOptions,
  ...group(
    COST_HEADING,
    {
      maxCost: option(numberFrom(0).optional(), {
        help: "the most that the folder may spend, over all its runs",
        value: "usd",
      }),
      batch: option(z.boolean().optional(), {
        help: "send the calls through OpenAI's Batch API: half price, in rounds of up to a day",
      }),
      sameModel: option(z.boolean().optional(), {
        help: "the server has the weights that gave the stored replies, though it has moved",
      }),
      maxConsecutiveFailures: option(wholeNumber(0).default(20), {
        help: "stop after this many consecutive rows fail; 0 never stops",
      }),
    },
    { resume: "ignore" },
  ),
  ...rateOptions,
  ...queueOptions,
};

/** `--temperature` where a reply is part of a reward. See `withZeroTemperature`. */
export const rewardTemperature = amend(chatOptions.temperature, { shownDefault: "0, unless the server refuses it" });

/** How a server, or a command with no output folder, calls a hosted model. */
export const liveModelOptions = {
  ...chatOptions,
  baseUrl: amend(chatOptions.baseUrl, { help: "the server's address, or several with commas" }),
  temperature: rewardTemperature,
  ...rateOptions,
  timeout: timeoutOption(120),
  cache: option(optionalText, {
    help: "keep every model reply in this folder",
    value: "dir",
    shownDefault: "the latest, in memory",
    heading: COST_HEADING,
    resume: "ignore",
  }),
};

export type ModelSettings = SettingsOf<typeof modelOptions> & RequestSettings;

/** The settings that shape and pace single requests. */
export type RequestSettings = SettingsOf<typeof chatOptions & typeof rateOptions> & {
  /** Sent unless the user sets them or the server refuses them. */
  defaultFields?: Record<string, unknown>;
};

/** A reward should not change from one call to the next. */
export function withZeroTemperature<Settings extends RequestSettings>(settings: Settings): Settings {
  return { ...settings, defaultFields: { temperature: 0 } };
}
