import type { CallError, ChatReply, ChatRequest, Usage } from "../../models/chat.js";
import { FRAMES_UNSEEN } from "../../models/frames.js";
import type { Server } from "../../models/server.js";
import { countTokens } from "../../models/tokenizer.js";
import { type Fault, RecapkitError, RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import type { KeptReply, ReplyCache } from "../state/store.js";
import { CONTEXT_TOO_SMALL } from "./question.js";

const CAUSE_OF: Record<Exclude<CallError["kind"], "bad_field">, string> = {
  rate_limited: "rate_limited",
  server_error: "server_error",
  unreachable: "server_error",
  too_long: CONTEXT_TOO_SMALL,
  prompt_cut: CONTEXT_TOO_SMALL,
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

/** Told of the server of each reply that a unit uses. */
export type OnServer = (server: Server) => void;

export interface CallServices {
  call: Caller;
  cache: ReplyCache;
  notice: Warn;
  /** How often each model's replies have been set aside to be drawn afresh. It is part of their keys. */
  redraws?: Record<string, number>;
}

/** What a model's keys end in. Nothing, until its replies are first drawn afresh. */
export function redrawsOf({ redraws = {} }: CallServices, model: string): number[] {
  return Object.hasOwn(redraws, model) && redraws[model] > 0 ? [redraws[model]] : [];
}

/** The server's own counts, or else ours. A reply that was cut off before any text has thought its whole limit away. */
export function usageOf(
  reply: ChatReply,
  call: Pick<Call, "promptTokens" | "replyTokens"> & { limit?: number },
): Usage {
  const { promptTokens, replyTokens, limit = replyTokens } = call;
  if (reply.usage) return { ...reply.usage, prompt: reply.usage.prompt || promptTokens };
  const completion = countTokens(reply.whole) || (reply.ending === "cut_off" ? limit : replyTokens);
  return { prompt: promptTokens, cached: 0, completion };
}

/** A field that the server refuses would fail every row, and so stops the run. */
export function errorOf(error: CallError, stage: string, model: string, remedy = ""): RowError | RecapkitError {
  if (error.kind !== "bad_field")
    return new RowError(CAUSE_OF[error.kind], `${stage} (${model}): ${error.message}${remedy}`);
  const cause = `The server does not take a field of the request (it said: ${error.message}).`;
  return new RecapkitError("bad_request", `${cause} Check --temperature, --extra-body and the like.`);
}

export function endingFault({ ending, text }: ChatReply): Fault | undefined {
  if (ending === "refused") return { cause: "reply_refused", message: `the model refused ("${excerpt(text)}").` };
  if (ending === "timed_out") return { cause: "server_error", message: "no reply came in time. See --timeout." };
  if (ending === FRAMES_UNSEEN)
    return {
      cause: FRAMES_UNSEEN,
      message:
        "the video never arrived: the server counts the text alone as nearly as long. Check that the model sees images through it.",
    };
  if (ending === "complete") return undefined;
  return { cause: "reply_cut_off", message: "the reply was cut off. See --max-output-tokens and --context-tokens." };
}
