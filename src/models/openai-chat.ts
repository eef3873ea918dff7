import OpenAI, { APIError } from "openai";
import { z } from "zod";
import { isRow } from "../datasets/rows.js";
import { RecapkitError } from "../support/errors.js";
import { createFetch } from "../support/http.js";
import { excerpt } from "../support/text.js";
import { CallError, type Chat, type ChatReply, type ChatRequest } from "./chat.js";
import { classify } from "./chat-errors.js";

export interface Endpoint {
  baseUrl?: string;
  apiKey?: string;
  timeoutMs: number;
}

const tokens = z.number().nonnegative();
const completion = z.object({
  choices: z
    .array(
      z.object({
        finish_reason: z.string().nullish(),
        message: z.object({
          content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
          refusal: z.string().nullish(),
        }),
      }),
    )
    .min(1),
  usage: z
    .object({
      prompt_tokens: tokens,
      completion_tokens: tokens,
      prompt_tokens_details: z.object({ cached_tokens: tokens.nullish() }).nullish(),
    })
    .optional()
    .catch(undefined),
});

/** Any server that speaks OpenAI's chat completions. It makes single attempts; `runs/` decides on retries. */
export function openAiChat({ timeoutMs, ...endpoint }: Endpoint): Chat {
  const baseURL = endpoint.baseUrl || process.env.OPENAI_BASE_URL?.trim() || "https://api.openai.com/v1";
  const apiKey = (endpoint.apiKey || process.env.OPENAI_API_KEY)?.trim();
  const { origin, hostname } = checkedUrl(baseURL);
  const isOpenAi = hostname === "api.openai.com";
  if (isOpenAi && !apiKey) {
    const remedy =
      "Set OPENAI_API_KEY, or give --base-url for a server of your own. With no --model, no key is needed.";
    throw new RecapkitError("bad_key", `--model needs an API key. ${remedy}`);
  }
  if (apiKey && /[^\x21-\x7e]/.test(apiKey))
    throw new RecapkitError("bad_key", "The API key holds a space or a non-ASCII character.");
  const client = new OpenAI({
    baseURL,
    apiKey: apiKey || "none",
    maxRetries: 0,
    timeout: timeoutMs,
    fetch: createFetch(timeoutMs),
    logLevel: "off",
  });
  // A key that is a plain word, such as "EMPTY" or "ollama", is a placeholder, and replacing it would garble replies.
  const redact = (text: string): string =>
    apiKey && apiKey.length > 5 && !/^[A-Za-z]{1,15}$/.test(apiKey) ? text.replaceAll(apiKey, "[key]") : text;
  // OpenAI's reasoning models refuse `max_tokens`, while Ollama ignores its successor in silence.
  let limitField = isOpenAi ? "max_completion_tokens" : "max_tokens";

  const chat = async (request: ChatRequest, signal: AbortSignal): Promise<ChatReply> => {
    const { model, messages, maxTokens, extra } = request;
    const field = limitField;
    // The client's own timeout ends with the headers, and it never unhooks from a signal that outlives the call.
    const call = new AbortController();
    const cancel = (): void => call.abort();
    const timer = setTimeout(cancel, timeoutMs);
    signal.addEventListener("abort", cancel);
    try {
      const body = { ...extra, model, messages, [field]: maxTokens };
      const { data, response } = await client.chat.completions.create(body, { signal: call.signal }).withResponse();
      // Gateways send their errors with status 200.
      if (isRow(data) && isRow(data.error) && !data.choices) {
        const status = Number(data.error.code);
        throw new APIError(status >= 400 ? status : 502, data.error, undefined, response.headers);
      }
      return readReply(data, response.headers, redact);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof CallError) throw error;
      // Not an error: the server may well have done the work, and charged for it.
      if (call.signal.aborted) return { text: "", ending: "timed_out", usage: undefined, exhaustedForMs: undefined };
      const wantsNewField = error instanceof APIError && /use\W+max_completion_tokens/i.test(error.message);
      if (!wantsNewField || field !== "max_tokens") throw classify(error, { model, origin, redact });
      limitField = "max_completion_tokens";
      return await chat(request, signal);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", cancel);
    }
  };
  return chat;
}

function checkedUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search) return url;
  throw new RecapkitError(
    "bad_option",
    "--base-url must look like http://localhost:8080/v1, with no password or query.",
  );
}

function readReply(data: unknown, headers: Headers, redact: (text: string) => string): ChatReply {
  const parsed = completion.safeParse(data);
  if (!parsed.success) {
    throw new CallError("server_error", `not a chat completion: ${excerpt(redact(JSON.stringify(data) ?? ""), 200)}`);
  }
  const { choices, usage } = parsed.data;
  const { message, finish_reason: finish } = choices[0];
  const content = Array.isArray(message.content)
    ? message.content.map((part) => part.text ?? "").join("")
    : message.content;
  const isRefusal = finish === "content_filter" || Boolean(message.refusal);
  return {
    text: redact(message.refusal || (content ?? "").replace(/^[\s\S]*?<\/think>/, "")),
    ending: isRefusal ? "refused" : finish === "length" ? "cut_off" : "complete",
    usage: usage && {
      prompt: usage.prompt_tokens,
      cached: Math.min(usage.prompt_tokens_details?.cached_tokens ?? 0, usage.prompt_tokens),
      completion: usage.completion_tokens,
    },
    exhaustedForMs: exhaustedFor(headers),
  };
}

/** Reads `x-ratelimit-reset-*`, which holds durations such as `1m30s` and `250ms`. */
function exhaustedFor(headers: Headers): number | undefined {
  const spent = ["requests", "tokens"].find((kind) => headers.get(`x-ratelimit-remaining-${kind}`) === "0");
  if (!spent) return undefined;
  const unit: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
  const parts = [...(headers.get(`x-ratelimit-reset-${spent}`) ?? "").matchAll(/([\d.]+)(ms|s|m|h)/g)];
  return parts.reduce((total, [, amount, name]) => total + Number(amount) * unit[name], 0);
}
