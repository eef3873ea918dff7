import type { CallError, ChatReply, ChatRequest, Usage } from "../models/chat.js";
import type { Pricing } from "../models/prices.js";
import { countTokens } from "../models/tokenizer.js";
import { type Fault, RowError } from "../support/errors.js";
import { excerpt } from "../support/text.js";
import type { Budget } from "./budget.js";
import { CONTEXT_TOO_SMALL } from "./question.js";
import type { Sender } from "./sender.js";
import type { ReplyCache } from "./store.js";

/** The model's tokenizer may count more than ours. */
const TOKENIZER_MARGIN = 1.3;

const CAUSE_OF: Record<CallError["kind"], string> = {
  rate_limited: "rate_limited",
  server_error: "server_error",
  unreachable: "server_error",
  too_long: CONTEXT_TOO_SMALL,
  rejected: "request_rejected",
  refused: "reply_refused",
};

export interface CallServices {
  sender: Sender;
  cache: ReplyCache;
  budget: Budget;
  price: Pricing;
  notice: (topic: string, message: string) => void;
}

interface Call {
  stage: string;
  request: ChatRequest;
  /** Estimates, with frames. */
  promptTokens: number;
  replyTokens: number;
  /** Whether there is a cost limit to hold its worst case against. */
  isCapped: boolean;
  isWanted?: () => boolean;
}

/** One call, recorded before anything else can happen to it. A reply that `read` does not keep counts as unusable. */
export function paidCall<Reading extends { kept: { key: string; text: string } | undefined }>(
  { sender, cache, budget, price, notice }: CallServices,
  { stage, request, promptTokens, replyTokens, isCapped, isWanted = () => true }: Call,
  read: (reply: ChatReply, usage: Usage) => Reading,
): Promise<Reading> {
  const { model, maxTokens } = request;
  const worst = { prompt: Math.ceil(promptTokens * TOKENIZER_MARGIN), cached: 0, completion: maxTokens };
  return budget.holding("calls", isCapped ? (price(model, worst) ?? 0) : 0, async () => {
    const reply = await sender.send(request, promptTokens + replyTokens, isWanted);
    const usage = reply.usage ?? {
      prompt: promptTokens,
      cached: 0,
      completion: countTokens(reply.whole) || replyTokens,
    };
    const reading = read(reply, usage);
    const cost = price(model, usage);
    budget.spend(cost ?? 0);
    await cache.record(
      {
        stage,
        model,
        calls: 1,
        unusable_replies: reading.kept ? 0 : 1,
        prompt_tokens: usage.prompt,
        cached_prompt_tokens: usage.cached,
        completion_tokens: usage.completion,
        cost_usd: cost ?? null,
      },
      reading.kept,
    );
    if (reply.usage && usage.completion > maxTokens)
      notice(
        "overrun",
        `${model} wrote ${usage.completion} tokens against a limit of ${maxTokens}. The server ignores the limit.`,
      );
    return reading;
  });
}

export function rowErrorOf(error: CallError, stage: string, model: string, remedy = ""): RowError {
  return new RowError(CAUSE_OF[error.kind], `${stage} (${model}): ${error.message}${remedy}`);
}

export function endingFault({ ending, text }: ChatReply): Fault | undefined {
  if (ending === "refused") return { cause: "reply_refused", message: `the model refused ("${excerpt(text)}").` };
  if (ending === "timed_out") return { cause: "server_error", message: "no reply came in time. See --timeout." };
  if (ending === "complete") return undefined;
  return { cause: "reply_cut_off", message: "the reply was cut off. See --max-output-tokens and --context-tokens." };
}
