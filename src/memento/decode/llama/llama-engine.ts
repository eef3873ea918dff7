import { RecapkitError } from "../../../support/errors.js";
import { plural } from "../../../support/text.js";
import type { Completion, CompletionRequest, Step } from "../completion.js";
import type { Capacity, Engine, EngineLoad, OpenModel } from "../engine.js";
import { type Delimiters, NO_DELIMITERS } from "../eviction/eviction.js";
import type { DecodeSettings } from "../options.js";
import { ResponseText } from "../response-text.js";
import { type LoadedModel, loadModel } from "./load-model.js";
import { computeLogprobs, Sampler } from "./sampler.js";
import { Scheduler } from "./scheduler.js";

/** Loads a GGUF file into llama.cpp, in this process. */
export async function openLlama(settings: DecodeSettings, { slots, swapBytes }: Capacity): Promise<OpenModel> {
  const model = await loadModel(settings, slots);
  const positions = settings.maxModelLen ?? model.positions;
  if (positions > model.positions)
    settings.onNotice?.(
      `Warning: the model was trained for ${plural(model.positions, "token")}, and may fail past them.`,
    );
  return {
    ...model,
    path: settings.model,
    requireSupported({ eviction }) {
      if (eviction.restartMode && eviction.keepLastNBlocks !== -1 && !model.canRestart)
        throw new RecapkitError(
          "unsupported_architecture",
          `Restart mode cannot work with a ${model.architecture} model, whose cache cannot go back. Leave it off.`,
        );
    },
    start: async (delimiters = NO_DELIMITERS) => new LlamaEngine(model, delimiters, positions, swapBytes),
  };
}

/** llama.cpp only computes logits. Scheduling, sampling and eviction are done here. */
class LlamaEngine implements Engine {
  readonly scheduler: Scheduler;
  readonly cacheTokens: number;
  readonly cacheBytes: number;
  readonly scoresPrompts = false;
  readonly failure = new Promise<never>(() => {});

  constructor(
    private readonly model: LoadedModel,
    private readonly delimiters: Delimiters,
    readonly positions: number,
    swapBytes: number,
  ) {
    this.scheduler = new Scheduler(model.cache, delimiters, { positions, swapBytes });
    this.cacheTokens = model.cache.cells;
    this.cacheBytes = model.cacheBytes;
  }

  prepare(request: CompletionRequest): () => Promise<Completion> {
    const { prompt, eviction, signal, maxTokens = Number.POSITIVE_INFINITY } = request;
    const sampler = new Sampler(request.sampling, request.seed, prompt.tokens);
    const text = new ResponseText(request, this.model.vocabulary, this.delimiters);
    let chosen: Omit<Step, "cells" | "evicted">;
    const sequence = this.scheduler.prepare({
      prompt,
      eviction,
      maxTokens,
      signal,
      next(logits, forced) {
        if (text.hasStopped) return undefined;
        const token = sampler.next(logits, forced);
        if (text.isEnd(token)) return undefined;
        const logprobs = request.logprobs === undefined ? undefined : computeLogprobs(logits, token, request.logprobs);
        chosen = { token, text: text.push(token), logprobs };
        return token;
      },
      onFed: (cells, evicted) => request.onStep({ ...chosen, cells, evicted }),
    });
    return async () => {
      const result = await this.scheduler.run(sequence);
      return {
        ...result,
        reason: text.hasStopped ? "stop" : result.reason,
        promptTokens: prompt.tokens.length,
        tokens: text.tokens,
        finalText: text.end(),
      };
    };
  }

  async load(): Promise<EngineLoad> {
    return { ...this.scheduler.load, ...this.scheduler.totals };
  }

  close(reason: Error): Promise<void> {
    return this.scheduler.close(reason);
  }
}
