import type { Span } from "../eviction/eviction.js";

/** Consecutive tokens for one slot, of which the first stands at `position`. */
export interface Chunk {
  slot: number;
  position: number;
  tokens: ArrayLike<number>;
  wantsLogits: boolean;
}

/** A model's KV cache. A cell holds one token, and a slot one sequence. Slots share cells. Calls must not overlap. */
export interface KvCache {
  readonly cells: number;
  readonly slots: number;
  /** The most tokens in one `feed`. */
  readonly batchTokens: number;
  /** False where a layer forgets what falls out of its window, so that a slot's early cells may be gone. */
  readonly keepsHistory: boolean;
  /** Runs the model, and returns the logits after each chunk that wants them. They are valid until the next call. */
  feed(chunks: readonly Chunk[]): Promise<(Float32Array | undefined)[]>;
  /** Frees the cells of a range of positions. Other tokens keep their positions. */
  remove(slot: number, span: Span): void;
  clear(slot: number): void;
  /** Lets an empty slot use another's first `count` positions. */
  share(from: number, to: number, count: number): void;
  /** Makes `position` the next one that a slot accepts, even though the positions just before it were removed. */
  skipTo(slot: number, position: number): Promise<void>;
  savedBytes(slot: number): number;
  save(slot: number): Promise<Buffer>;
  restore(slot: number, saved: Buffer): Promise<void>;
}
