import koffi from "koffi";
import { RecapkitError } from "../../../support/errors.js";
import type { Span } from "../eviction/eviction.js";
import type { LlamaFunctions, Pointer } from "./functions.js";
import type { Chunk, KvCache } from "./kv-cache.js";
import type { Runtime } from "./runtime.js";

export const CACHE_TYPES = {
  f16: { ggmlType: 1, bytesPerValue: 2 },
  q8_0: { ggmlType: 8, bytesPerValue: 34 / 32 },
} as const;

export interface CacheSettings {
  cells: number;
  /** Allocated even if `cells` is less, since llama.cpp picks a LongRoPE model's scaling factors by the cache's size. */
  minCells: number;
  slots: number;
  threads: number;
  type: keyof typeof CACHE_TYPES;
}

const BATCH_TOKENS = 512;
/** Byte offsets in a saved slot. The header ends in the cell count. A cell is three int32s: position, 1, and its slot. */
const SAVED_LAYOUT = { countAt: 12, cellsAt: 16, cellBytes: 12 };

/** A llama.cpp KV cache that all sequences share (`kv_unified`). A cell holds one token, and a slot is one sequence's id. */
export class NativeCache implements KvCache {
  readonly cells: number;
  readonly slots: number;
  readonly batchTokens = BATCH_TOKENS;
  readonly keepsHistory: boolean;
  private readonly call: LlamaFunctions;
  private readonly memory: Pointer;
  private readonly threadPool: Pointer;
  private readonly batch: Record<string, Pointer>;
  private readonly fields: Record<"tokens" | "positions", Int32Array> & { wanted: Int8Array; slots: Int32Array[] };
  private readonly vocabularySize: number;

  static async open(runtime: Runtime, model: Pointer, settings: CacheSettings): Promise<NativeCache> {
    const { cells, minCells, slots, threads, type } = settings;
    const context = await runtime.call.openContext(model, {
      ...runtime.call.contextDefaults(),
      n_ctx: Math.max(cells, minCells),
      n_seq_max: slots,
      n_outputs_max: slots,
      n_batch: BATCH_TOKENS,
      n_ubatch: BATCH_TOKENS,
      n_threads: threads,
      n_threads_batch: threads,
      kv_unified: true,
      swa_full: true,
      type_k: CACHE_TYPES[type].ggmlType,
      type_v: CACHE_TYPES[type].ggmlType,
    });
    if (context) return new NativeCache(runtime, model, context, settings);
    const reason = `A cache of ${cells} tokens could not be made.${await runtime.takeLoggedErrors()}`;
    throw new RecapkitError("no_cache", `${reason} Lower --cache-tokens, or change --kv-cache-dtype.`);
  }

  private constructor(
    private readonly runtime: Runtime,
    model: Pointer,
    private readonly context: Pointer,
    { cells, slots, threads }: CacheSettings,
  ) {
    const { call } = runtime;
    this.call = call;
    this.cells = cells;
    this.slots = slots;
    this.keepsHistory = call.slidingWindow(model) === 0;
    this.vocabularySize = call.vocabularySize(call.vocabularyOf(model));
    this.memory = call.memoryOf(context);
    // Without a thread pool, each step starts new threads, which spin on one core until the system spreads them out.
    this.threadPool = call.newThreadPool({ n_threads: threads, poll: 0 });
    call.attachThreadPool(context, this.threadPool, this.threadPool);
    this.batch = call.newBatch(BATCH_TOKENS, 0, 1) as Record<string, Pointer>;
    const integers = (pointer: Pointer, count = BATCH_TOKENS): Int32Array =>
      new Int32Array(koffi.view(pointer, 4 * count));
    integers(this.batch.n_seq_id).fill(1);
    this.fields = {
      tokens: integers(this.batch.token),
      positions: integers(this.batch.pos),
      wanted: new Int8Array(koffi.view(this.batch.logits, BATCH_TOKENS)),
      slots: koffi.decode(this.batch.seq_id, "void *", BATCH_TOKENS).map((list: Pointer) => integers(list, 1)),
    };
  }

  async feed(chunks: readonly Chunk[]): Promise<(Float32Array | undefined)[]> {
    const { fields } = this;
    let count = 0;
    const lastIndices = chunks.map(({ slot, position, tokens, wantsLogits }) => {
      fields.tokens.set(tokens, count);
      for (let offset = 0; offset < tokens.length; offset++, count++) {
        fields.positions[count] = position + offset;
        fields.slots[count][0] = slot;
        fields.wanted[count] = Number(wantsLogits && offset === tokens.length - 1);
      }
      return count - 1;
    });
    const status = await this.call.decode(this.context, { ...this.batch, n_tokens: count });
    if (status !== 0) throw await this.failure(`Decoding failed with status ${status}.`);
    // The GPU is still working when decode returns. Wait here, since reading the logits would block the main thread.
    if (this.runtime.gpu) await this.call.synchronize(this.context);
    return chunks.map(({ wantsLogits }, index) =>
      wantsLogits
        ? new Float32Array(koffi.view(this.call.logits(this.context, lastIndices[index]), 4 * this.vocabularySize))
        : undefined,
    );
  }

  remove(slot: number, { start, end }: Span): void {
    if (!this.call.remove(this.memory, slot, start, end)) throw new Error("llama.cpp refuses to remove it");
  }

  clear(slot: number): void {
    this.call.remove(this.memory, slot, -1, -1);
  }

  share(from: number, to: number, count: number): void {
    this.call.copy(this.memory, from, to, 0, count);
  }

  /**
   * llama.cpp accepts only the position right after a slot's highest. So the slot is saved, its highest cell is
   * renumbered, and it is restored. The number only orders the cell for the causal mask: its key keeps the RoPE
   * rotation of its true position.
   */
  async skipTo(slot: number, position: number): Promise<void> {
    const saved = await this.save(slot);
    const offsets = Array.from(
      { length: saved.readUInt32LE(SAVED_LAYOUT.countAt) },
      (_, cell) => SAVED_LAYOUT.cellsAt + cell * SAVED_LAYOUT.cellBytes,
    );
    if (offsets.length === 0) return;
    if (offsets.some((at) => saved.readUInt32LE(at + 4) !== 1 || saved.readInt32LE(at + 8) !== slot))
      throw new Error("This model's cells have more than a position");
    const highest = offsets.reduce((best, at) => (saved.readInt32LE(at) > saved.readInt32LE(best) ? at : best));
    saved.writeInt32LE(position - 1, highest);
    this.clear(slot);
    await this.restore(slot, saved);
  }

  savedBytes(slot: number): number {
    return this.call.stateSize(this.context, slot);
  }

  async save(slot: number): Promise<Buffer> {
    const saved = Buffer.allocUnsafeSlow(this.savedBytes(slot));
    if (!(await this.call.getState(this.context, saved, saved.length, slot)))
      throw await this.failure("A sequence could not be saved.");
    return saved;
  }

  async restore(slot: number, saved: Buffer): Promise<void> {
    if (!(await this.call.setState(this.context, saved, saved.length, slot)))
      throw await this.failure("A sequence could not be restored.");
  }

  close(): void {
    this.call.freeBatch({ ...this.batch, n_tokens: 0 });
    this.call.freeContext(this.context);
    this.call.freeThreadPool(this.threadPool);
  }

  private async failure(message: string): Promise<RecapkitError> {
    return new RecapkitError("decode_failed", message + (await this.runtime.takeLoggedErrors()));
  }
}
