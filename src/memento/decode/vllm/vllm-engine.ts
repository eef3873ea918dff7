import { once } from "node:events";
import pLimit, { type LimitFunction } from "p-limit";
import { untilAborted } from "../../../support/abort.js";
import { codeOf, messageOf, RecapkitError } from "../../../support/errors.js";
import { type Completion, type CompletionRequest, type EndReason, requireRoom } from "../completion.js";
import type { Engine, EngineLoad } from "../engine.js";
import { type Delimiters, NO_DELIMITERS } from "../eviction/eviction.js";
import { ResponseText } from "../response-text.js";
import type { Vocabulary } from "../text/vocabulary.js";
import { CacheMeter } from "./cache-meter.js";
import type { VllmChild } from "./child.js";
import type { VllmClient } from "./client.js";
import { readLoad } from "./metrics.js";
import { toBody, toLogprobs, toPromptLogprobs, type VllmChoice } from "./requests.js";

interface ServedModel {
  vocabulary: Vocabulary;
  /** Undefined for a model that has none, which runs without the plugin. */
  delimiters: Delimiters | undefined;
  positions: number;
  cacheTokens: number;
  cacheBytes: number;
  dtype: string;
  slots: number;
}

/** Requests beyond this many for each slot wait here, where they take no socket. */
const SENT_PER_SLOT = 2;
/** Our /health includes the load, and must answer even while vLLM is busy. */
const LOAD_TIMEOUT_MS = 500;

/** Runs requests on a vLLM child. vLLM schedules, samples and evicts, and the text and the cache figures are made here. */
export class VllmEngine implements Engine {
  readonly positions: number;
  readonly cacheTokens: number;
  readonly cacheBytes: number;
  readonly dtype: string;
  readonly scoresPrompts = true;
  readonly failure: Promise<RecapkitError>;
  private readonly closing = new AbortController();
  /** Aborts each unfinished request. */
  private readonly unfinished = new Set<AbortController>();
  private readonly limit: LimitFunction;
  private lastLoad: EngineLoad;

  constructor(
    private readonly child: VllmChild,
    private readonly client: VllmClient,
    private readonly model: ServedModel,
  ) {
    this.positions = model.positions;
    this.cacheTokens = model.cacheTokens;
    this.cacheBytes = model.cacheBytes;
    this.dtype = model.dtype;
    this.limit = pLimit(SENT_PER_SLOT * model.slots);
    this.lastLoad = readLoad("", model.cacheTokens);
    this.failure = new Promise((resolve) =>
      once(child.ended, "abort").then(() => {
        if (!this.closing.signal.aborted) resolve(child.ended.reason);
        return this.close(child.ended.reason);
      }),
    );
  }

  prepare(request: CompletionRequest): () => Promise<Completion> {
    const meter = new CacheMeter(request, this.model.delimiters ?? NO_DELIMITERS);
    requireRoom(meter.use.peak, this.cacheTokens);
    return async () => {
      this.closing.signal.throwIfAborted();
      const own = new AbortController();
      this.unfinished.add(own);
      try {
        const running = untilAborted(
          this.limit(() => this.run(request, meter, own.signal)),
          own.signal,
        );
        return await untilAborted(running, request.signal);
      } finally {
        this.unfinished.delete(own);
        own.abort();
      }
    };
  }

  async load(): Promise<EngineLoad> {
    const metrics = await this.client.get("/metrics", AbortSignal.timeout(LOAD_TIMEOUT_MS)).catch(() => undefined);
    if (metrics !== undefined) this.lastLoad = readLoad(metrics, this.cacheTokens);
    return { ...this.lastLoad, waiting: this.lastLoad.waiting + this.limit.pendingCount };
  }

  async close(reason: Error): Promise<void> {
    this.closing.abort(reason);
    for (const request of this.unfinished) request.abort(reason);
  }

  private async run(request: CompletionRequest, meter: CacheMeter, signal: AbortSignal): Promise<Completion> {
    const { vocabulary, delimiters } = this.model;
    const { prompt, promptLogprobs, logprobs: alternatives, maxTokens = Number.POSITIVE_INFINITY } = request;
    const text = new ResponseText(request, vocabulary, delimiters ?? NO_DELIMITERS);
    const budget = Math.min(maxTokens, this.positions - prompt.tokens.length);
    const body = toBody(request, vocabulary.endTokens, delimiters !== undefined);

    /** Reports a choice's tokens, and returns why the response ends, if it does. */
    const take = (choice: VllmChoice): EndReason | undefined => {
      for (const [at, token] of choice.token_ids.entries()) {
        if (text.isEnd(token)) return "stop";
        // The plugin samples one token more than the cache can take. llama.cpp ends before that token too.
        if (delimiters && meter.held >= this.cacheTokens) return "cache_limit";
        const listed = choice.logprobs?.top_logprobs[at];
        const logprobs = listed && toLogprobs(token, listed, alternatives ?? 0);
        request.onStep({ token, text: text.push(token), logprobs, ...meter.add(token) });
        if (text.hasStopped) return "stop";
      }
      if (!choice.finish_reason) return undefined;
      if (choice.finish_reason !== "length") throw new Error(`it ended the response with "${choice.finish_reason}"`);
      if (text.tokens >= maxTokens) return "max_tokens";
      return choice.stop_reason === "cache_limit" ? "cache_limit" : "position_limit";
    };
    try {
      let reason: EndReason | undefined;
      if (promptLogprobs) {
        // vLLM scores a prompt only in a reply that is not streamed, and always generates a token.
        const scoring = { ...body, max_tokens: 1, prompt_logprobs: promptLogprobs.alternatives };
        const scored = await this.client.complete(scoring, signal);
        promptLogprobs.onScored(toPromptLogprobs(scored));
        if (budget === 1) reason = take(scored);
      }
      if (budget === 0) reason = "max_tokens";
      reason ??= await this.client.stream({ ...body, max_tokens: budget }, signal, take);
      return { ...meter.use, reason, promptTokens: prompt.tokens.length, tokens: text.tokens, finalText: text.end() };
    } catch (error) {
      signal.throwIfAborted();
      throw codeOf(error) === "bad_request" ? error : await this.explain(error, signal);
    }
  }

  /** A broken connection does not say why vLLM died, so this waits for its last words. */
  private async explain(error: unknown, signal: AbortSignal): Promise<RecapkitError> {
    const probeError = await this.client.get("/health", signal).then(
      () => undefined,
      (thrown) => thrown,
    );
    signal.throwIfAborted();
    if (["EMFILE", "ENFILE"].includes(codeOf(error) ?? ""))
      return new RecapkitError("system_error", "Too many files are open. Raise ulimit -n, or lower --max-num-seqs.");
    return probeError ? this.child.fail() : new RecapkitError("decode_failed", `vLLM failed: ${messageOf(error)}`);
  }
}
