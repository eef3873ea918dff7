import type { Span } from "../eviction/eviction.js";

/** Consecutive tokens for one slot, of which the first stands at `position`. */
export interface Chunk {
  slot: number;
  position: number;
  tokens: ArrayLike<number>;
  wantsLogits: boolean;
}

/** A model with one pool of cells, which all its slots draw on. Calls must not overlap. */
export interface KvCache {
  readonly cells: number;
  readonly slots: number;
  /** The most tokens in one `feed`. */
  readonly batchTokens: number;
  /** False where a layer forgets what falls out of its window, so that a slot's early cells may be gone. */
  readonly keepsHistory: boolean;
  /** Gives the logits after each chunk that wants them. They last until the next call. */
  feed(chunks: readonly Chunk[]): Promise<(Float32Array | undefined)[]>;
  /** Frees the cells of some positions, and moves no other. */
  remove(slot: number, span: Span): void;
  clear(slot: number): void;
  /** Lets an empty slot use another's first `count` positions. */
  share(from: number, to: number, count: number): void;
  /** Makes `position` the next one that a slot takes, though those just before it are gone. */
  skipTo(slot: number, position: number): Promise<void>;
  savedBytes(slot: number): number;
  save(slot: number): Promise<Buffer>;
  restore(slot: number, saved: Buffer): Promise<void>;
}
