import { type CallError, type ChatReply, type ChatRequest, isShortOfLimit, type Usage } from "../../models/chat.js";
import { FRAMES_UNSEEN } from "../../models/frames.js";
import type { Server } from "../../models/server.js";
import { countTokens } from "../../models/tokenizer.js";
import { type Fault, RecapkitError, RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import type { CachedReply, ReplyCache } from "../state/store.js";
import { CONTEXT_TOO_SMALL } from "./model-query.js";

const FAULT_CAUSES: Record<Exclude<CallError["kind"], "bad_field">, string> = {
  rate_limited: "rate_limited",
  server_error: "server_error",
  unreachable: "server_error",
  too_long: CONTEXT_TOO_SMALL,
  prompt_cut: CONTEXT_TOO_SMALL,
  rejected: "request_rejected",
  refused: "reply_refused",
};

export interface ModelCall {
  /** The reply's cache key and the attempt number, from 1. Together they identify the call in a batch. */
  key: string;
  tries: number;
  stage: string;
  request: ChatRequest;
  /** Token estimates, including images. */
  promptTokens: number;
  replyTokens: number;
  /** Checked just before sending. False cancels the call. */
  isNeeded?: () => boolean;
}

/** Makes one call, and stores its cost and the `toCache` that `parse` returns. With no `toCache`, the reply is unusable. */
export type ModelCaller = <Parsed extends { toCache: CachedReply | undefined }>(
  call: ModelCall,
  parse: (reply: ChatReply, usage: Usage) => Parsed,
) => Promise<Parsed>;

export type Warn = (topic: string, message: string) => void;

/** Told which server gave each reply that a row uses, so that the report can list them. */
export type OnServer = (server: Server) => void;

export interface CallServices {
  call: ModelCaller;
  cache: ReplyCache;
  /** How many times each model's cached replies have been invalidated. The number is part of its cache keys. */
  cacheVersions?: Record<string, number>;
}

/** The last part of a model's cache keys. It is empty until the model's replies are first invalidated. */
export function cacheVersionSuffix({ cacheVersions = {} }: CallServices, model: string): number[] {
  return Object.hasOwn(cacheVersions, model) && cacheVersions[model] > 0 ? [cacheVersions[model]] : [];
}

/** Returns the server's token counts, or else estimates. A reply cut off before any text spent its limit on thinking. */
export function resolveUsage(
  reply: ChatReply,
  call: Pick<ModelCall, "promptTokens" | "replyTokens"> & { limit?: number },
): Usage {
  const { promptTokens, replyTokens, limit = replyTokens } = call;
  if (reply.usage) return { ...reply.usage, prompt: reply.usage.prompt || promptTokens };
  const completion = countTokens(reply.whole) || (reply.ending === "cut_off" ? limit : replyTokens);
  return { prompt: promptTokens, cached: 0, completion };
}

/** Converts a failed call to a row error. A request field that the server refuses would fail every row, so it is fatal. */
export function toJobError(error: CallError, stage: string, model: string, remedy = ""): RowError | RecapkitError {
  if (error.kind !== "bad_field")
    return new RowError(FAULT_CAUSES[error.kind], `${stage} (${model}): ${error.message}${remedy}`);
  const cause = `The server does not take a field of the request (it said: ${error.message}).`;
  return new RecapkitError("bad_request", `${cause} Check --temperature, --extra-body and the like.`);
}

/** Returns the fault of a reply that was cut off well short of its limit, which no higher limit would cure. */
export function findFullContextFault({ ending, usage }: ChatReply, maxTokens: number): Fault | undefined {
  if (ending !== "cut_off" || !usage || !isShortOfLimit(usage.completion, maxTokens)) return undefined;
  const cause = `the reply was cut off after ${usage.completion} of the ${maxTokens} tokens allowed, so the context is likely full.`;
  return { cause: "reply_cut_off", message: `${cause} Give the model a longer one, as vLLM's --max-model-len does.` };
}

/** Returns the fault of a reply that did not end normally. */
export function findEndingFault({ ending, text }: ChatReply): Fault | undefined {
  if (ending === "refused") return { cause: "reply_refused", message: `the model refused ("${excerpt(text)}").` };
  if (ending === "timed_out") return { cause: "server_error", message: "no reply came in time. See --timeout." };
  if (ending === FRAMES_UNSEEN) {
    const problem = "the video never arrived: the server counts the text alone as nearly as long.";
    return { cause: FRAMES_UNSEEN, message: `${problem} Check that the model sees images through it.` };
  }
  if (ending === "complete") return undefined;
  return { cause: "reply_cut_off", message: "the reply was cut off. See --max-output-tokens and --context-tokens." };
}
