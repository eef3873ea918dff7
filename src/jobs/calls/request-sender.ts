import { setTimeout as sleep } from "node:timers/promises";
import { CallError, type Chat, type ChatReply, type ChatRequest } from "../../models/chat.js";
import type { Server } from "../../models/server.js";
import { RecapkitError, RowError } from "../../support/errors.js";
import { throttledNotices } from "../../support/notices.js";
import { backoffMs } from "../../support/retry.js";
import { WorstCase } from "../cost/worst-case.js";
import type { RequestSettings } from "../model-options.js";
import { PromptCheck } from "../servers/truncation-check.js";
import { Limiter, MAX_PAUSE_MS } from "./rate-limiter.js";

/** 429s are the server pacing us, so they get more tries than faults do. */
const RATE_LIMIT_TRIES = 20;
/** A server that answered before may be restarting; one that never did is a wrong address. */
const UNREACHABLE_TRIES = { first: 2, later: 9 };

export interface Signals {
  /** No new request starts. */
  stop: AbortSignal;
  /** Requests in flight are given up. */
  abandon: AbortSignal;
}

/** One request, which ends in either of these. */
export interface Attempt<Result> {
  answered(reply: ChatReply): Promise<Result>;
  failed(error: unknown): Promise<void>;
}

/** Gets one reply from the server, good or bad, within rate limits and through passing faults. */
export class Sender {
  readonly worstCase: WorstCase = new WorstCase();
  private readonly checks = new Map<string, PromptCheck>();
  private readonly limiters = new Map<string, Limiter>();
  private readonly notice: (topic: string, message: string) => void;
  private hasAnswered = false;

  constructor(
    private readonly chat: Chat,
    private readonly settings: RequestSettings,
    private readonly signals: Signals,
    onNotice?: (message: string) => void,
    private readonly limiterFor: (model: string) => Limiter = () => new Limiter(settings, signals.stop),
  ) {
    this.notice = throttledNotices(onNotice);
  }

  async server(model: string): Promise<Server | undefined> {
    return this.chat.server?.(model);
  }

  promptCheck(model: string): PromptCheck {
    const check = this.checks.get(model) ?? new PromptCheck();
    this.checks.set(model, check);
    return check;
  }

  /** `begin` is called before each request leaves. Throws the last `CallError` when tries run out. */
  async send<Result>(
    request: ChatRequest,
    tokens: number,
    isWanted: () => boolean,
    begin: () => Promise<Attempt<Result>>,
  ): Promise<Result> {
    const limiter = this.limiters.get(request.model) ?? this.limiterFor(request.model);
    this.limiters.set(request.model, limiter);
    const failures = { rate_limited: 0, server_error: 0, unreachable: 0 };
    for (;;) {
      const startedAt = await limiter.acquire(tokens);
      let waitMs: number;
      try {
        if (!isWanted()) throw new RowError("cancelled", "The request was cancelled.");
        const attempt = await begin();
        const reply = await this.chat(request, this.signals.abandon).catch(async (error) => {
          // For the moment that the run takes to stop.
          if (error instanceof RecapkitError) limiter.holdBack();
          await attempt.failed(error);
          throw error;
        });
        this.hasAnswered = true;
        limiter.succeeded(reply.usage ? reply.usage.prompt + reply.usage.completion - tokens : 0);
        if (reply.exhaustedForMs) limiter.pause(reply.exhaustedForMs);
        // Not awaited, so that the next request can leave meanwhile.
        return limiter.saving(() => attempt.answered(reply));
      } catch (error) {
        if (!(error instanceof CallError && error.kind in failures)) throw error;
        const kind = error.kind as keyof typeof failures;
        waitMs = Math.min(error.retryAfterMs ?? backoffMs(failures[kind]), MAX_PAUSE_MS);
        this.requireTries(error, ++failures[kind]);
        if (kind === "rate_limited") limiter.throttled(startedAt, error.retryAfterMs ?? 0);
      } finally {
        limiter.release();
      }
      await sleep(waitMs, undefined, { signal: this.signals.stop });
    }
  }

  private requireTries(error: CallError, failures: number): void {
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
