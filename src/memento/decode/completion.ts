import { RecapkitError } from "../../support/errors.js";
import { THINK_END, THINK_START } from "../format.js";
import type { SequenceResult } from "./engine/engine.js";
import type { Prompt, Task } from "./engine/sequence.js";
import type { Delimiters, EvictionSettings } from "./eviction/eviction.js";
import { computeLogprobs, type Logprobs, Sampler, type Sampling } from "./sampler.js";
import { Detokenizer } from "./text/detokenizer.js";
import type { Vocabulary } from "./text/vocabulary.js";

/** One generated token, reported once it is in the cache. */
export interface Step {
  token: number;
  /** The newly decoded text. It lags behind the tokens while a character or a possible stop string is incomplete. */
  text: string;
  logprobs?: Logprobs;
  /** The sequence's cache cells including this token, and how many of them were evicted right after it. */
  cells: number;
  evicted: number;
}

export interface CompletionRequest {
  prompt: Prompt;
  eviction: EvictionSettings;
  sampling: Sampling;
  /** Any JSON value. The same seed gives the same random draws. */
  seed: unknown;
  maxTokens?: number;
  stop?: string | string[];
  stopTokens?: number[];
  ignoreEos?: boolean;
  skipSpecialTokens?: boolean;
  /** How many alternatives to give with each token's log probability. Absent for no log probabilities. */
  logprobs?: number;
  onStep(step: Step): void;
  signal?: AbortSignal;
}

export interface Completion extends SequenceResult {
  promptTokens: number;
  /** Generated tokens, not counting the end-of-turn token. */
  tokens: number;
  /** Final text that no step has reported. */
  finalText: string;
}

const NO_BYTES = new Uint8Array();

/** Wraps a request's sampling, stop conditions and detokenizing as a task for the engine. */
export function completionTask(
  request: CompletionRequest,
  vocabulary: Vocabulary,
  delimiters: Delimiters,
): { task: Task; finish(result: SequenceResult): Completion } {
  const { prompt, eviction, sampling, signal, stopTokens = [], maxTokens = Number.POSITIVE_INFINITY } = request;
  const unknown = [...sampling.logitBias.keys()].find((token) => token >= vocabulary.size);
  if (unknown !== undefined) throw new RecapkitError("bad_request", `logit_bias: the model has no token ${unknown}.`);
  const sampler = new Sampler(sampling, request.seed, prompt.tokens);
  const detokenizer = new Detokenizer([request.stop ?? []].flat().filter(Boolean));
  const visibleBytes = (token: number): Uint8Array => {
    const piece = vocabulary.piece(token);
    if (!request.skipSpecialTokens) return piece;
    const text = piece.toString();
    const isSpecial = vocabulary.controlTokens.get(text) === token || Object.values(delimiters).includes(token);
    return isSpecial && text !== THINK_START && text !== THINK_END ? NO_BYTES : piece;
  };
  let chosen: Omit<Step, "cells" | "evicted">;
  let tokens = 0;
  return {
    task: {
      prompt,
      eviction,
      maxTokens,
      signal,
      next(logits, forced) {
        if (detokenizer.hasStopped) return undefined;
        const token = sampler.next(logits, forced);
        if (stopTokens.includes(token) || (vocabulary.endTokens.has(token) && !request.ignoreEos)) return undefined;
        const logprobs = request.logprobs === undefined ? undefined : computeLogprobs(logits, token, request.logprobs);
        chosen = { token, text: detokenizer.push(visibleBytes(token)), logprobs };
        tokens++;
        return token;
      },
      onFed: (cells, evicted) => request.onStep({ ...chosen, cells, evicted }),
    },
    finish: (result) => ({
      ...result,
      reason: detokenizer.hasStopped ? "stop" : result.reason,
      promptTokens: prompt.tokens.length,
      tokens,
      finalText: detokenizer.end(),
    }),
  };
}
