import type { Message } from "../../models/chat.js";

/** One thing that a job wants from a model. */
export interface Question<Answer> {
  /** Names the call in reports and failures. */
  stage: string;
  model: string;
  messages: Message[];
  /** Tells apart repeats of one request. */
  sample?: number;
  /** Estimates, for rate limits, the cost limit and the reply's token limit. Frames are not counted here. */
  promptTokens: number;
  replyTokens: number;
  /** Whether the job can ask in smaller parts. If so, `context_too_small` comes without delay. */
  isDivisible: boolean;
  /** Whether the job goes on if the model gives no usable answer. If so that is stored, and holds for every unit that asks. */
  isOptional?: boolean;
  /** Stop the run, and not only the row, if the frames did not reach the model. */
  mustSee?: boolean;
  /** Once this is aborted, a call that has not begun is not made. */
  signal?: AbortSignal;
  /** Throws a `RowError` for a reply that cannot be used. Its message is shown to the model on the retry. */
  parse(reply: string): Answer;
}

/** Gives a valid answer, stored or fresh, or throws a `RowError` once retries are spent. */
export type Ask = <Answer>(question: Question<Answer>) => Promise<Answer>;

export const CONTEXT_TOO_SMALL = "context_too_small";

/** The causes with which a model has declined to answer. */
export const DECLINED: readonly string[] = ["bad_reply", "reply_refused"];
