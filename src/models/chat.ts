export interface Frame {
  label: string;
  /** In base64. */
  jpeg: string;
}

export interface Message {
  role: "system" | "user";
  content: string;
  /** Shown before the text. */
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
}

export interface Usage {
  prompt: number;
  /** The part of `prompt` that the provider read from its prefix cache. */
  cached: number;
  completion: number;
}

/** What `memento serve` held in its KV cache through one reply, in tokens. */
export interface HeldCache {
  peak: number;
  area: number;
}

export interface ChatReply {
  /** With any thinking removed. */
  text: string;
  /** All that the model wrote. Thinking that the server gave apart is put back, in think tags. */
  whole: string;
  cache?: HeldCache;
  ending: "complete" | "cut_off" | "refused" | "timed_out";
  usage: Usage | undefined;
  /** How long until the server's rate window reopens, where it says that nothing is left. */
  exhaustedForMs: number | undefined;
}

/**
 * One attempt failed, and the run may go on.
 * `rate_limited` and `server_error` pass by themselves; `unreachable` means that nothing listens;
 * `too_long` needs a smaller request; `rejected` and `refused` will not change.
 */
export class CallError extends Error {
  constructor(
    readonly kind: "rate_limited" | "server_error" | "unreachable" | "too_long" | "rejected" | "refused",
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

/** Whether the same request may succeed later. */
export function mayPassByItself(kind: CallError["kind"]): boolean {
  return kind === "rate_limited" || kind === "server_error" || kind === "unreachable";
}

/** Makes one attempt. Throws `CallError`, or `RecapkitError` where no request can succeed. */
export type Chat = (request: ChatRequest, signal: AbortSignal) => Promise<ChatReply>;
