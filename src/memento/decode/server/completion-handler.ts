import { randomUUID } from "node:crypto";
import { HttpError } from "../../../http/errors.js";
import { requireCapacity } from "../../../http/limits.js";
import type { ErrorCode } from "../../../support/error-codes.js";
import { RecapkitError } from "../../../support/errors.js";
import { sum } from "../../../support/numbers.js";
import { toEvictionSettings } from "../../microsoft/masking-config.js";
import type { Completion, CompletionRequest, PromptLogprobs } from "../completion.js";
import type { Decoder } from "../decoder.js";
import { withEviction } from "../eviction/eviction-options.js";
import type { EncodedPrompt, PromptSource } from "../text/prompt-encoder.js";
import type { Vocabulary } from "../text/vocabulary.js";
import { toUsage } from "../usage.js";
import { Choice } from "./choice.js";
import type { DecodeMetrics } from "./metrics.js";
import type { MementoServerSettings } from "./options.js";
import { CompletionResponse } from "./response.js";
import type { ResponseFormat } from "./response-formats.js";
import { LIMITS, type SharedRequest } from "./schemas.js";

/** A chat or text completion request, in one common form. */
export interface CompletionCall {
  format: ResponseFormat;
  sources: PromptSource[];
  request: SharedRequest;
  logprobs: number | undefined;
  echo?: boolean;
  promptLogprobs?: number;
}

interface PreparedChoice {
  choice: Choice;
  start(): Promise<Completion>;
}

/** The errors that are the engine's fault. Any other `RecapkitError` is the request's. */
const ENGINE_FAULTS: ErrorCode[] = ["decode_failed", "no_cache", "shutting_down", "system_error"];

/** Runs completion requests on the decoder. It limits the choices in flight, and updates the metrics. */
export class CompletionHandler {
  pending = 0;
  /** Why the engine has stopped for good, if it has. */
  failure: RecapkitError | undefined;

  constructor(
    private readonly decoder: Decoder,
    private readonly metrics: DecodeMetrics,
    private readonly settings: MementoServerSettings & { servedModelName: string },
  ) {
    decoder.engine.failure.then((cause) => {
      this.failure = cause;
    });
  }

  /** Throws for any invalid request before returning, while the HTTP status can still be set. */
  async complete(call: CompletionCall, clientGone: AbortSignal): Promise<object | AsyncIterable<object>> {
    const { format, sources, request } = call;
    const count = sources.length * (request.n ?? 1);
    if (this.failure) throw toHttpError(this.failure);
    const scoring = (call.promptLogprobs !== undefined && "prompt_logprobs") || (call.echo && "echo");
    if (scoring && !this.decoder.engine.scoresPrompts)
      throw new HttpError(400, "bad_request", `${scoring}: is not supported on llama.cpp. Serve with --engine vllm.`);
    this.checkLogprobLimit(call, count);
    this.admit(count);
    const siblingFailed = new AbortController();
    const signal = AbortSignal.any([clientGone, siblingFailed.signal]);
    const response = new CompletionResponse(format, this.settings.servedModelName, request.stream ?? false);
    const prompts: EncodedPrompt[] = [];
    let prepared: PreparedChoice[];
    try {
      for (const source of sources) {
        signal.throwIfAborted();
        prompts.push(await this.decoder.prompts.encode(source));
      }
      checkPromptLogprobLimit(call, prompts);
      prepared = prompts.flatMap((prompt, index) => this.prepareChoices(call, prompt, index, response, signal));
    } catch (error) {
      this.pending -= count;
      throw toHttpError(error);
    }

    const run = async ({ choice, start }: PreparedChoice): Promise<Completion> => {
      try {
        choice.completion = await start();
        this.metrics.countEnd(choice.completion);
        response.markChanged(choice);
        return choice.completion;
      } catch (error) {
        this.metrics.countUnfinished(clientGone.aborted ? "cancelled" : "failed");
        siblingFailed.abort(error);
        throw toHttpError(error);
      } finally {
        this.pending--;
      }
    };
    const promptTokens = sum(prompts.map(({ tokens }) => tokens.length));
    const finished = Promise.all(prepared.map(run)).then((completions) => toUsage(promptTokens, completions));
    if (request.stream) return response.toStream(finished, request.stream_options?.include_usage ?? false);
    const choices = prepared.map(({ choice }) => choice);
    return response.toDocument(choices, await finished);
  }

  /** A response that is not streamed keeps all its log probabilities in memory, so their number is limited. */
  private checkLogprobLimit({ request, logprobs }: CompletionCall, count: number): void {
    if (logprobs === undefined || request.stream) return;
    const { positions } = this.decoder.engine;
    const tokens = Math.min(request.max_tokens ?? this.settings.maxTokens ?? positions, positions);
    if (count * tokens * (logprobs + 1) > LIMITS.logprobs)
      throw new HttpError(
        413,
        "too_large",
        `The reply could hold over ${LIMITS.logprobs} log probabilities. Stream it, or lower n or max_tokens.`,
      );
  }

  private admit(count: number): void {
    const { maxPending } = this.settings;
    if (count > maxPending)
      throw new HttpError(
        413,
        "too_large",
        `A request may ask for ${maxPending} choices, and this asks for ${count}. Send several.`,
      );
    requireCapacity("choices", count, this.pending, maxPending);
    this.pending += count;
  }

  private prepareChoices(
    call: CompletionCall,
    prompt: EncodedPrompt,
    promptIndex: number,
    response: CompletionResponse,
    signal: AbortSignal,
  ): PreparedChoice[] {
    const { format, request, logprobs } = call;
    const { n = 1, stream = false, seed = this.settings.seed ?? randomUUID() } = request;
    const resolved = this.resolveSettings(request);
    const promptIds = request.return_token_ids ? prompt.tokens : undefined;
    const include = { logprobs: logprobs !== undefined, promptIds };
    const { vocabulary } = this.decoder.model;
    const echo = call.echo ? promptText(call.sources[promptIndex], prompt, vocabulary) : undefined;
    const setup = {
      prompt,
      vocabulary,
      isStream: stream,
      echo,
      listsPromptLogprobs: call.promptLogprobs !== undefined,
    };
    const alternatives = promptAlternatives(call);
    return Array.from({ length: n }, (_, sample) => {
      const choice = new Choice(promptIndex * n + sample, format.formatter(setup), include);
      const onScored = (scored: PromptLogprobs): void => {
        choice.promptLogprobs = scored;
      };
      const start = this.decoder.prepare({
        ...resolved,
        prompt,
        logprobs,
        promptLogprobs: alternatives === undefined ? undefined : { alternatives, onScored },
        signal,
        seed: [seed, sample],
        onStep: (step) => {
          this.metrics.countToken();
          choice.add(step);
          response.markChanged(choice);
        },
      });
      return { choice, start };
    });
  }

  /** Takes each setting from the request, or else from the server's defaults. */
  private resolveSettings(request: SharedRequest): Omit<CompletionRequest, "prompt" | "seed" | "onStep"> {
    const { eviction, sampling: defaults } = this.decoder;
    const biases = Object.entries(request.logit_bias ?? {});
    const overrides = [request.vllm_xargs, request.block_masking_config, request].map(toEvictionSettings);
    return {
      eviction: withEviction(eviction, ...overrides),
      sampling: {
        temperature: request.temperature ?? defaults.temperature,
        topP: request.top_p ?? defaults.topP,
        topK: request.top_k ?? defaults.topK,
        minP: request.min_p ?? defaults.minP,
        presencePenalty: request.presence_penalty ?? defaults.presencePenalty,
        frequencyPenalty: request.frequency_penalty ?? defaults.frequencyPenalty,
        repetitionPenalty: request.repetition_penalty ?? defaults.repetitionPenalty,
        logitBias: new Map(biases.map(([token, bias]) => [Number(token), bias])),
      },
      maxTokens: request.max_tokens ?? this.settings.maxTokens,
      stop: request.stop,
      stopTokens: request.stop_token_ids,
      ignoreEos: request.ignore_eos,
      skipSpecialTokens: request.skip_special_tokens,
    };
  }
}

function toHttpError(error: unknown): unknown {
  if (!(error instanceof RecapkitError)) return error;
  return new HttpError(ENGINE_FAULTS.includes(error.code) ? 503 : 400, error.code, error.message);
}

/** How many alternatives each token of the prompt gets. Undefined if the prompt is not scored. */
function promptAlternatives({ promptLogprobs, echo, logprobs }: CompletionCall): number | undefined {
  return promptLogprobs ?? (echo ? logprobs : undefined);
}

function checkPromptLogprobLimit(call: CompletionCall, prompts: readonly EncodedPrompt[]): void {
  const tokens = sum(prompts.map((prompt) => prompt.tokens.length)) * (call.request.n ?? 1);
  if (tokens * ((promptAlternatives(call) ?? -1) + 1) > LIMITS.logprobs)
    throw new HttpError(
      413,
      "too_large",
      `The prompts would have over ${LIMITS.logprobs} log probabilities. Send fewer.`,
    );
}

function promptText(source: PromptSource, { tokens }: EncodedPrompt, { piece }: Vocabulary): string {
  return typeof source === "string" ? source : Buffer.concat(Array.from(tokens, piece)).toString();
}
