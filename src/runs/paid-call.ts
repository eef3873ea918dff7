import type { CallError, ChatReply, ChatRequest, Usage } from "../models/chat.js";
import type { Pricing } from "../models/prices.js";
import { countTokens } from "../models/tokenizer.js";
import { type Fault, RowError } from "../support/errors.js";
import { excerpt } from "../support/text.js";
import type { Budget } from "./budget.js";
import { CONTEXT_TOO_SMALL } from "./question.js";
import type { Sender } from "./sender.js";
import type { KeptReply, ReplyCache } from "./store.js";
import { takingTurns } from "./turns.js";
import { stageUsage } from "./usage.js";

/** The model's tokenizer may count more than ours. */
const TOKENIZER_MARGIN = 1.3;

const nextTurn = takingTurns();

const CAUSE_OF: Record<CallError["kind"], string> = {
  rate_limited: "rate_limited",
  server_error: "server_error",
  unreachable: "server_error",
  too_long: CONTEXT_TOO_SMALL,
  rejected: "request_rejected",
  refused: "reply_refused",
};

export interface Call {
  /** The key of the reply that is wanted, and which try this is. Together they name the call in a batch. */
  key: string;
  tries: number;
  stage: string;
  request: ChatRequest;
  /** Estimates, with frames. */
  promptTokens: number;
  replyTokens: number;
  isWanted?: () => boolean;
}

/** One call, recorded before anything else can happen to it. A reply that `read` does not keep counts as unusable. */
export type Caller = <Reading extends { kept: KeptReply | undefined }>(
  call: Call,
  read: (reply: ChatReply, usage: Usage) => Reading,
) => Promise<Reading>;

export type Warn = (topic: string, message: string) => void;

export interface CallServices {
  call: Caller;
  cache: ReplyCache;
  notice: Warn;
}

interface OnlineServices extends Omit<CallServices, "call"> {
  sender: Sender;
  price: Pricing;
  /** Absent with no cost limit. */
  budget?: Pick<Budget, "holding">;
}

/** Services whose calls go to the server one by one. */
export function onlineServices({ sender, cache, budget, price, notice }: OnlineServices): CallServices {
  const call: Caller = (asked, read) => {
    const { request, promptTokens, replyTokens, isWanted = () => true } = asked;
    const { model, maxTokens } = request;
    const save = async (reply: ChatReply): Promise<ReturnType<typeof read>> => {
      await nextTurn();
      const usage = usageOf(reply, asked);
      const reading = read(reply, usage);
      const spent = stageUsage(asked.stage, model, usage, price(model, usage));
      await cache.record({ ...spent, unusable_replies: reading.kept ? 0 : 1 }, reading.kept);
      if (reply.usage && usage.completion > maxTokens)
        notice(
          "overrun",
          `${model} wrote ${usage.completion} tokens against a limit of ${maxTokens}. The server ignores the limit.`,
        );
      return reading;
    };
    const send = (): ReturnType<typeof save> => sender.send(request, promptTokens + replyTokens, isWanted, save);
    return budget ? budget.holding("calls", worstCost(asked, price), send) : send();
  };
  return { call, cache, notice };
}

export function worstCost({ request, promptTokens }: Call, price: Pricing): number {
  const prompt = Math.ceil(promptTokens * TOKENIZER_MARGIN);
  return price(request.model, { prompt, cached: 0, completion: request.maxTokens }) ?? 0;
}

/** The server's own counts, or else ours. */
export function usageOf(reply: ChatReply, estimates: Pick<Call, "promptTokens" | "replyTokens">): Usage {
  const { promptTokens, replyTokens } = estimates;
  return reply.usage ?? { prompt: promptTokens, cached: 0, completion: countTokens(reply.whole) || replyTokens };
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
