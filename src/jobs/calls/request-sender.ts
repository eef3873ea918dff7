import { setTimeout as sleep } from "node:timers/promises";
import { CallError, type Chat, type ChatReply, type ChatRequest } from "../../models/chat.js";
import { RecapkitError, RowError } from "../../support/errors.js";
import { throttledNotices } from "../../support/notices.js";
import { backoffMs } from "../../support/retry.js";
import { WorstCaseEstimator } from "../cost/worst-case.js";
import type { RequestSettings } from "../model-options.js";
import { TruncationCheck } from "../servers/truncation-check.js";
import { MAX_PAUSE_MS, RateLimiter } from "./rate-limiter.js";

/** A 429 only asks us to slow down, so it is retried more often than an error. */
const RATE_LIMIT_TRIES = 20;
/** A server that never answered (`first`) probably has a wrong address, and one that has (`later`) may be restarting. */
const UNREACHABLE_TRIES = { first: 2, later: 9 };

export interface StopSignals {
  /** Once this aborts, no new request starts. */
  stop: AbortSignal;
  /** Once this aborts, requests in flight are cancelled. */
  abandon: AbortSignal;
}

/** Callbacks for one HTTP request. Exactly one of them is called. */
interface RequestHandlers<Result> {
  answered(reply: ChatReply): Promise<Result>;
  failed(error: unknown): Promise<void>;
}

/** Sends requests to one server within its rate limits, and retries transient errors. It does not judge the reply. */
export class RequestSender {
  readonly worstCase = new WorstCaseEstimator();
  private readonly truncationChecks = new Map<string, TruncationCheck>();
  private readonly limiters = new Map<string, RateLimiter>();
  private readonly notice: (topic: string, message: string) => void;
  private hasAnswered = false;

  constructor(
    readonly chat: Chat,
    private readonly settings: RequestSettings,
    private readonly signals: StopSignals,
    onNotice?: (message: string) => void,
    private readonly createLimiter: (model: string) => RateLimiter = () => new RateLimiter(settings, signals.stop),
  ) {
    this.notice = throttledNotices(onNotice);
  }

  truncationCheck(model: string): TruncationCheck {
    const check = this.truncationChecks.get(model) ?? new TruncationCheck();
    this.truncationChecks.set(model, check);
    return check;
  }

  /** Calls `beforeSend` before each HTTP request. Throws the last `CallError` when retries run out. */
  async send<Result>(
    request: ChatRequest,
    tokens: number,
    isNeeded: () => boolean,
    beforeSend: () => Promise<RequestHandlers<Result>>,
  ): Promise<Result> {
    const limiter = this.limiters.get(request.model) ?? this.createLimiter(request.model);
    this.limiters.set(request.model, limiter);
    const failures = { rate_limited: 0, server_error: 0, unreachable: 0 };
    for (;;) {
      const startedAt = await limiter.acquire(tokens);
      let waitMs: number;
      try {
        if (!isNeeded()) throw new RowError("cancelled", "The request was cancelled.");
        const handlers = await beforeSend();
        const reply = await this.chat(request, this.signals.abandon).catch(async (error) => {
          if (error instanceof RecapkitError) limiter.haltAfterFatalError();
          await handlers.failed(error);
          throw error;
        });
        this.hasAnswered = true;
        limiter.succeeded(reply.usage ? reply.usage.prompt + reply.usage.completion - tokens : 0);
        if (reply.exhaustedForMs) limiter.pause(reply.exhaustedForMs);
        // This is not awaited, so that the slot is released and the next request can be sent meanwhile.
        return limiter.whileSaving(() => handlers.answered(reply));
      } catch (error) {
        if (!(error instanceof CallError && error.kind in failures)) throw error;
        const kind = error.kind as keyof typeof failures;
        waitMs = Math.min(error.retryAfterMs ?? backoffMs(failures[kind]), MAX_PAUSE_MS);
        this.requireRetriesLeft(error, ++failures[kind]);
        if (kind === "rate_limited") limiter.throttled(startedAt, error.retryAfterMs ?? 0);
      } finally {
        limiter.release();
      }
      await sleep(waitMs, undefined, { signal: this.signals.stop });
    }
  }

  private requireRetriesLeft(error: CallError, failures: number): void {
    if (error.kind === "unreachable") {
      if (this.hasAnswered)
        this.notice("unreachable", `The server is gone (${error.message}). Waiting two minutes for it.`);
      if (failures < UNREACHABLE_TRIES[this.hasAnswered ? "later" : "first"]) return;
      const remedy = "Start the server or check --base-url, then run again.";
      throw new RecapkitError("server_unreachable", `Cannot reach ${error.message}. ${remedy}`);
    }
    if (error.kind === "rate_limited")
      this.notice("rate", "The server is rate limiting. Slowing down; --rpm and --tpm avoid this.");
    if (failures >= (error.kind === "rate_limited" ? RATE_LIMIT_TRIES : this.settings.retries + 1)) throw error;
  }
}
