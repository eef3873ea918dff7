import type { Server } from "./server.js";

/** A video frame that is shown to a model. */
export interface Frame {
  label: string;
  /** The image, in base64. */
  jpeg: string;
}

export interface Message {
  role: "system" | "user";
  content: string;
  /** Frames that are shown before the text. */
  frames?: Frame[];
  /** Sends the frames as one video, which vLLM takes, and not as images. */
  isVideo?: boolean;
}

export interface ChatRequest {
  model: string;
  messages: Message[];
  maxTokens: number;
  /** Further fields of the request body, such as `temperature`. */
  extra: Record<string, unknown>;
  /** The names of the `extra` fields that are our defaults. If the server refuses one, it is dropped. */
  defaults?: string[];
  /** Only the prompt's token count is wanted, so a malformed reply is acceptable. */
  isProbe?: boolean;
}

export interface Usage {
  prompt: number;
  /** The part of `prompt` that the provider read from its prefix cache. */
  cached: number;
  completion: number;
}

/** The KV cache that a recapkit server used for one reply, in tokens: its peak, and its sum over all steps. */
export interface KvCacheUsage {
  peak: number;
  area: number;
}

/** A deliberately empty reply uses at most this many tokens, which end the turn. */
export const END_TOKENS = 2;

/** Whether a cut-off reply stopped well short of its limit, as it does in a full context. Servers' counts are a little off. */
export function isShortOfLimit(completionTokens: number | undefined, maxTokens: number): boolean {
  return completionTokens !== undefined && completionTokens < 0.9 * maxTokens;
}

export interface ChatReply {
  /** The answer, with any thinking removed. */
  text: string;
  /** All that the model wrote. Thinking that the server sent in a separate field is put back, in think tags. */
  whole: string;
  cache?: KvCacheUsage;
  /** How a model that runs in this process was set up, as plain data. */
  setup?: object;
  /** `frames_unseen` means that the server answered, but the video frames never reached the model. */
  ending: "complete" | "cut_off" | "refused" | "timed_out" | "frames_unseen";
  usage: Usage | undefined;
  /** The time until the server's rate limit resets, if its headers say that the limit is used up. */
  exhaustedForMs: number | undefined;
  /** The server that replied. A model that runs in this process has none. */
  server?: Server;
}

const RETRYABLE_KINDS = ["rate_limited", "server_error", "unreachable"] as const;

/**
 * One failed attempt at a model call, which does not stop the run. `too_long` and `prompt_cut` need a smaller request.
 * `prompt_cut` is a prompt that the server truncated, `bad_field` an unsupported request field, `refused` a content
 * filter, and `rejected` any other error that would recur.
 */
export class CallError extends Error {
  readonly retryAfterMs: number | undefined;
  /** The tokens billed for the failed attempt, or `unknown` if the server may have done the work. */
  readonly charge: Usage | "unknown" | undefined;

  constructor(
    readonly kind: (typeof RETRYABLE_KINDS)[number] | "too_long" | "prompt_cut" | "bad_field" | "rejected" | "refused",
    message: string,
    { retryAfterMs, charge }: Partial<Pick<CallError, "retryAfterMs" | "charge">> = {},
  ) {
    super(message);
    this.retryAfterMs = retryAfterMs;
    this.charge = charge;
  }
}

export function isRetryable(kind: CallError["kind"]): boolean {
  return RETRYABLE_KINDS.some((retryable) => retryable === kind);
}

export interface Chat {
  /** Makes one attempt. Throws `CallError`, or `RecapkitError` where no request can succeed. */
  (request: ChatRequest, signal: AbortSignal): Promise<ChatReply>;
  /** Identifies the server and weights that currently serve this model. */
  server?(model: string): Promise<Server>;
}

/** The error code for a server that will not take a clip's frames and their timestamps as one video. */
export const VIDEO_REFUSED = "video_refused";
