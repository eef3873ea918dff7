import type { RecapkitError } from "../../support/errors.js";
import type { Completion, CompletionRequest } from "./completion.js";
import type { Delimiters, EvictionSettings } from "./eviction/eviction.js";
import type { Vocabulary } from "./text/vocabulary.js";

/** How much an engine must take on at once. */
export interface Capacity {
  /** The most sequences decoded together. */
  slots: number;
  /** Memory for swapping out preempted sequences, on an engine that does so. */
  swapBytes: number;
}

/** A model that an engine has opened. Its settings are checked against this before the slow `start`. */
export interface OpenModel {
  /** Its file or folder on this machine. A model from the hub has its weights there once it has started. */
  path: string;
  architecture: string;
  /** Such as `cpu`, `cuda`, `metal` or `vulkan`. */
  device: string;
  vocabulary: Vocabulary;
  chatTemplate: string | undefined;
  /** The eviction settings that `memento train` recorded. */
  trainedEviction: Partial<EvictionSettings>;
  /** Throws if the engine cannot run this model with these settings. */
  requireSupported(request: Pick<CompletionRequest, "eviction" | "sampling">): void;
  /** `delimiters` is undefined for a model that has none. */
  start(delimiters: Delimiters | undefined): Promise<Engine>;
  /** Frees the model. A started engine is closed first. */
  close(): Promise<void>;
}

/** Runs requests on a model, many at a time, and evicts each reasoning block from the KV cache once it is summarised. */
export interface Engine {
  /** The most tokens of prompt and response together, evicted or not. */
  readonly positions: number;
  readonly cacheTokens: number;
  readonly cacheBytes: number;
  /** The number type that it computes in, if the model's file does not decide that. */
  readonly dtype?: string;
  /** Whether a request may have `promptLogprobs`. */
  readonly scoresPrompts: boolean;
  /** Resolves, with the cause, if the engine stops for good without being closed. */
  readonly failure: Promise<RecapkitError>;
  /** Throws if the request cannot run, and otherwise returns a function that starts it. */
  prepare(request: CompletionRequest): () => Promise<Completion>;
  load(): Promise<EngineLoad>;
  /** Fails every unfinished request with `reason`. */
  close(reason: Error): Promise<void>;
}

/** The first four describe this moment, and the rest are totals since the start. */
export interface EngineLoad {
  running: number;
  waiting: number;
  cells: number;
  swappedBytes: number;
  promptTokens: number;
  sharedTokens: number;
  swapped: number;
  recomputed: number;
}
