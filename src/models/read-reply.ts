import { z } from "zod";
import { field } from "../datasets/rows.js";
import { excerpt } from "../support/text.js";
import { CallError, type ChatReply, END_TOKENS, type Usage } from "./chat.js";
import { replyTexts } from "./thinking/read-message.js";

const tokens = z.number().nonnegative();
const counts = z.object({
  prompt_tokens: tokens.catch(0),
  completion_tokens: tokens.catch(0),
  total_tokens: tokens.catch(0),
  prompt_tokens_details: z.object({ cached_tokens: tokens }).optional().catch(undefined),
});
const completion = z.object({
  choices: z
    .array(
      z.object({
        finish_reason: z.string().nullish(),
        message: z.looseObject({ refusal: z.string().nullish() }),
        kv_cache: z.object({ peak_tokens: tokens, area_tokens: tokens }).optional().catch(undefined),
      }),
    )
    .min(1),
});

/** OpenAI's finish reasons, then those that other servers and gateways pass on. Any other means that the reply broke off. */
const ENDINGS: [RegExp, ChatReply["ending"]][] = [
  [/^(?:stop|stop_sequence|end_turn|eos|eos_token|complete|completed)$/i, "complete"],
  [/^(?:length|max_tokens|model_length|model_context_window_exceeded|repetition)$/i, "cut_off"],
  [/^(?:content_filter(?:ed)?|refusal|safety|sensitive|recitation|prohibited_content)\b/i, "refused"],
];

/** Parses the token usage in a response body, which may be there even if the body holds no reply. */
export function parseUsage(body: unknown): Usage | undefined {
  const usage = counts.safeParse(field(body, "usage")).data;
  // Some gateways fill in zeros.
  if (!usage || usage.prompt_tokens + usage.completion_tokens === 0) return undefined;
  const prompt = usage.prompt_tokens;
  return {
    prompt,
    cached: Math.min(usage.prompt_tokens_details?.cached_tokens ?? 0, prompt),
    // Gemini and xAI count thinking only in the total.
    completion: Math.max(usage.completion_tokens, usage.total_tokens - prompt),
  };
}

/** Parses a chat completion. A malformed one throws a `CallError` that carries the tokens billed for it. */
export function readReply(body: unknown, headers: Headers, redact: (text: string) => string): ChatReply {
  const usage = parseUsage(body);
  const malformed = (message: string): CallError =>
    new CallError("server_error", redact(message), { charge: usage ?? "unknown" });
  const parsed = completion.safeParse(body);
  if (!parsed.success) throw malformed(`not a chat completion: ${excerpt(redact(JSON.stringify(body) ?? ""), 200)}`);
  const { message, finish_reason: finish, kv_cache: cache } = parsed.data.choices[0];
  const ending = message.refusal ? "refused" : ENDINGS.find(([names]) => names.test(finish ?? ""))?.[1];
  if (!ending) {
    const reason = finish ? `the finish_reason "${excerpt(finish)}"` : "no finish_reason";
    throw malformed(`the reply broke off, with ${reason}`);
  }
  const { text, whole, unread } = replyTexts(message, ending === "cut_off");
  if (unread.length > 0) throw malformed(`the reply has a part that is not text: ${excerpt(unread.join(", "))}`);
  const written = usage?.completion ?? 0;
  // With a reasoning parser, vLLM gives null for a model that ends at once.
  const saidNothing =
    (typeof message.content === "string" || message.content === null) && written > 0 && written <= END_TOKENS;
  if (ending === "complete" && whole === "" && !saidNothing) throw malformed("the reply has no content");
  return {
    text: redact(message.refusal || text),
    whole: redact(whole),
    ending,
    usage,
    cache: cache && { peak: cache.peak_tokens, area: cache.area_tokens },
    exhaustedForMs: rateLimitResetMs(headers),
  };
}

/** The time until a used-up rate limit resets. `x-ratelimit-reset-*` holds durations such as `1m30s` and `250ms`. */
function rateLimitResetMs(headers: Headers): number | undefined {
  const exhausted = ["requests", "tokens"].find((kind) => headers.get(`x-ratelimit-remaining-${kind}`) === "0");
  if (!exhausted) return undefined;
  const unit: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
  const parts = [...(headers.get(`x-ratelimit-reset-${exhausted}`) ?? "").matchAll(/([\d.]+)(ms|s|m|h)/g)];
  return parts.reduce((total, [, amount, name]) => total + Number(amount) * unit[name], 0);
}
