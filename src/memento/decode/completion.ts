import { RecapkitError } from "../../support/errors.js";
import { plural } from "../../support/text.js";
import type { EvictionSettings, Span } from "./eviction/eviction.js";
import type { Sampling } from "./sampling.js";

export interface Prompt {
  tokens: Int32Array;
  /** The token ranges that the assistant wrote. The last has no end, since it continues into the generated tokens. */
  assistantTurns: Span[];
}

/** `position_limit` and `cache_limit` mean that the model, or the whole cache, has no room for another token. */
export type EndReason = "stop" | "max_tokens" | "position_limit" | "cache_limit";

export interface CacheUse {
  /** The most cells held at once. */
  peak: number;
  /** The sum, over generated tokens, of the cells held once each had been fed. */
  area: number;
  evictedBlocks: number;
  evictedTokens: number;
}

export type TokenLogprob = { token: number; logprob: number };

/** A sampled token's log probability, with those of the likeliest alternatives. */
export type Logprobs = TokenLogprob & { top: TokenLogprob[] };

/** For each token of a prompt: that token and the likeliest alternatives, by rank. The first token has none. */
export type PromptLogprobs = (TokenLogprob & { rank: number })[][];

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
  /** Asks for the prompt's log probabilities, which are reported before the first step. */
  promptLogprobs?: { alternatives: number; onScored(logprobs: PromptLogprobs): void };
  onStep(step: Step): void;
  signal?: AbortSignal;
}

export interface Completion extends CacheUse {
  reason: EndReason;
  promptTokens: number;
  /** Generated tokens, not counting the end-of-turn token. */
  tokens: number;
  /** Final text that no step has reported. */
  finalText: string;
}

/** Throws unless a prompt that holds `peak` cells at most leaves room in the cache for a response. */
export function requireRoom(peak: number, cacheTokens: number): void {
  if (peak === 0) throw new RecapkitError("bad_request", "The prompt is empty.");
  if (peak < cacheTokens) return;
  const sizes = `The prompt needs ${plural(peak, "token")} and a response at least 1 more, in a cache that holds ${plural(cacheTokens, "token")}`;
  throw new RecapkitError("context_length_exceeded", `${sizes}. Shorten it, or raise --cache-tokens.`);
}
