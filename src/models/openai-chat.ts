import { APIError } from "openai";
import { z } from "zod";
import { isRow, structured } from "../datasets/rows.js";
import { excerpt } from "../support/text.js";
import { CallError, type Chat, type ChatReply, type ChatRequest } from "./chat.js";
import { classify } from "./chat-errors.js";
import { wireMessage } from "./frames.js";
import { connect, type Endpoint, poster } from "./openai-client.js";

const tokens = z.number().nonnegative();
const completion = z.object({
  choices: z
    .array(
      z.object({
        finish_reason: z.string().nullish(),
        message: z.object({
          content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
          refusal: z.string().nullish(),
          reasoning_content: z.string().nullish().catch(undefined),
          reasoning: z.string().nullish().catch(undefined),
        }),
        kv_cache: z.object({ peak_tokens: tokens, area_tokens: tokens }).optional().catch(undefined),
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
export function openAiChat(endpoint: Endpoint): Chat {
  const { timeoutMs } = endpoint;
  const { client, origin, isOpenAi, redact } = connect(endpoint);
  const post = poster(client, "/chat/completions");
  let limitField = limitFieldOf(isOpenAi);

  const chat = async (request: ChatRequest, signal: AbortSignal): Promise<ChatReply> => {
    const { model } = request;
    const field = limitField;
    // A server that trickles is never idle, so the whole call is timed.
    const call = new AbortController();
    const cancel = (): void => call.abort();
    const timer = setTimeout(cancel, timeoutMs);
    signal.addEventListener("abort", cancel);
    try {
      const { status, headers, text } = await post(JSON.stringify(bodyOf(request, field)), call.signal);
      const data = structured(text);
      if (status >= 300) throw new APIError(status, isRow(data) ? (data.error ?? data) : undefined, text, headers);
      // Gateways send their errors with status 200.
      if (isRow(data) && isRow(data.error) && !data.choices) {
        const code = Number(data.error.code);
        throw new APIError(code >= 400 ? code : 502, data.error, undefined, headers);
      }
      return readReply(data, headers, redact);
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof CallError) throw error;
      // Not an error: the server may well have done the work, and charged for it.
      if (call.signal.aborted)
        return { text: "", whole: "", ending: "timed_out", usage: undefined, exhaustedForMs: undefined };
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

/** OpenAI's reasoning models refuse `max_tokens`, while Ollama ignores its successor in silence. */
export function limitFieldOf(isOpenAi: boolean): string {
  return isOpenAi ? "max_completion_tokens" : "max_tokens";
}

export function bodyOf({ model, messages, maxTokens, extra }: ChatRequest, limitField: string): object {
  return {
    ...extra,
    model,
    messages: messages.map(wireMessage),
    [limitField]: maxTokens,
  };
}

export function readReply(data: unknown, headers: Headers, redact: (text: string) => string): ChatReply {
  const parsed = completion.safeParse(data);
  if (!parsed.success) {
    throw new CallError("server_error", `not a chat completion: ${excerpt(redact(JSON.stringify(data) ?? ""), 200)}`);
  }
  const { choices, usage } = parsed.data;
  const { message, finish_reason: finish, kv_cache: cache } = choices[0];
  // vLLM and OpenRouter end a reply that broke off in these ways, with status 200.
  if (finish === "abort" || finish === "error")
    throw new CallError("server_error", `the reply broke off, with the finish_reason "${finish}"`);
  const content = Array.isArray(message.content)
    ? message.content.map((part) => part.text ?? "").join("")
    : message.content;
  const isRefusal = finish === "content_filter" || Boolean(message.refusal);
  return {
    text: redact(message.refusal || (content ?? "").replace(/^[\s\S]*?<\/think>/, "")),
    whole: redact(withThinking(message.reasoning_content || message.reasoning, content ?? "", finish === "length")),
    cache: cache && { peak: cache.peak_tokens, area: cache.area_tokens },
    ending: isRefusal ? "refused" : finish === "length" ? "cut_off" : "complete",
    usage: usage && {
      prompt: usage.prompt_tokens,
      cached: Math.min(usage.prompt_tokens_details?.cached_tokens ?? 0, usage.prompt_tokens),
      completion: usage.completion_tokens,
    },
    exhaustedForMs: exhaustedFor(headers),
  };
}

function withThinking(thinking: string | null | undefined, content: string, isCutOff: boolean): string {
  // llama-server can give it in both places.
  if (!thinking || content.trimStart().startsWith("<think>")) return content;
  const opened = thinking.includes("<think>") ? thinking : `<think>\n${thinking}`;
  return content === "" && isCutOff ? opened : `${opened}\n</think>\n${content}`;
}

/** Reads `x-ratelimit-reset-*`, which holds durations such as `1m30s` and `250ms`. */
function exhaustedFor(headers: Headers): number | undefined {
  const spent = ["requests", "tokens"].find((kind) => headers.get(`x-ratelimit-remaining-${kind}`) === "0");
  if (!spent) return undefined;
  const unit: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
  const parts = [...(headers.get(`x-ratelimit-reset-${spent}`) ?? "").matchAll(/([\d.]+)(ms|s|m|h)/g)];
  return parts.reduce((total, [, amount, name]) => total + Number(amount) * unit[name], 0);
}
