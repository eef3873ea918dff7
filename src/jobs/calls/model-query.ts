import type { Message } from "../../models/chat.js";

/** A prompt for a model, with the parser that turns its reply into an answer. */
export interface ModelQuery<Answer> {
  /** Names the call in reports and failures. */
  stage: string;
  model: string;
  messages: Message[];
  /** A number that distinguishes repeats of one prompt, so that each gets its own reply. */
  sample?: number;
  /** Token estimates without images, for rate limits, the cost limit and the reply's token limit. */
  promptTokens: number;
  replyTokens: number;
  /** Whether the job can split this prompt into smaller ones. If so, a prompt that does not fit fails at once. */
  isDivisible: boolean;
  /** Whether the job can go on without an answer. If so, a refusal is cached, so that it is not paid for again. */
  isOptional?: boolean;
  /** Whether to stop the whole run, not just fail the row, if the frames did not reach the model. */
  requiresVision?: boolean;
  /** Aborting cancels the call if it has not been sent yet. */
  signal?: AbortSignal;
  /** Throws a `RowError` for a reply that cannot be used. Its message is shown to the model on the retry. */
  parse(reply: string): Answer;
}

/** Returns a parsed answer from the cache or the model, or throws a `RowError` when retries run out. */
export type AskModel = <Answer>(query: ModelQuery<Answer>) => Promise<Answer>;

export const CONTEXT_TOO_SMALL = "context_too_small";

/** The fault causes which mean that the model replied, but would not or could not answer. */
export const DECLINED_CAUSES: readonly string[] = ["bad_reply", "reply_refused"];
