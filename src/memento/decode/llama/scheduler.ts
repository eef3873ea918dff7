import { setImmediate } from "node:timers/promises";
import { sum } from "../../../support/numbers.js";
import { type CacheUse, type EndReason, requireRoom } from "../completion.js";
import type { Delimiters } from "../eviction/eviction.js";
import type { Chunk, KvCache } from "./kv-cache.js";
import { Sequence, type Task } from "./sequence.js";

export interface SchedulerLimits {
  /** The most tokens of prompt and response together, evicted or not. */
  positions: number;
  /** Memory for swapping out preempted sequences. When it is full, they are recomputed instead. */
  swapBytes: number;
}

export interface SequenceResult extends CacheUse {
  reason: EndReason;
}

/** A sequence that is waiting or running. */
interface Entry {
  sequence: Sequence;
  resolve(result: SequenceResult): void;
  reject(error: unknown): void;
  /** Its sequence id in the cache while it runs, and -1 before it first does. */
  slot: number;
  /** Its cache contents, while it is swapped out. */
  swapped?: Buffer;
  /** A running sequence with the same prompt prefix. This one waits for it and then shares those cells. */
  sharedPrefix?: { entry: Entry; tokens: number };
}

/** A new sequence is admitted only if every running one can grow by this many cells (tokens), to limit preemption. */
const HEADROOM = 256;
const MIN_SHARED_TOKENS = 16;

/** Continuous batching over one KV cache. Tasks run in arrival order; the newest is preempted first. */
export class Scheduler {
  readonly totals = { promptTokens: 0, sharedTokens: 0, swapped: 0, recomputed: 0 };
  private waiting: Entry[] = [];
  private readonly running: Entry[] = [];
  private readonly freeSlots: number[];
  private loop: Promise<void> | undefined;
  private closeReason: Error | undefined;

  constructor(
    private readonly cache: KvCache,
    private readonly delimiters: Delimiters,
    private readonly limits: SchedulerLimits,
  ) {
    this.freeSlots = Array.from({ length: cache.slots }, (_, index) => cache.slots - 1 - index);
  }

  get load(): { running: number; waiting: number; cells: number; swappedBytes: number } {
    return {
      running: this.running.length,
      waiting: this.waiting.length,
      cells: sum(this.running.map(({ sequence }) => sequence.cells)),
      swappedBytes: sum(this.waiting.map(({ swapped }) => swapped?.length ?? 0)),
    };
  }

  /** Throws if the task's prompt could never run. */
  prepare(task: Task): Sequence {
    const sequence = new Sequence(task, this.delimiters);
    requireRoom(sequence.prefillCells, this.cache.cells);
    return sequence;
  }

  run(sequence: Sequence): Promise<SequenceResult> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ sequence, resolve, reject, slot: -1 });
      this.loop ??= this.runLoop();
    });
  }

  /** Fails all waiting and running sequences, and resolves once the cache is no longer in use. */
  async close(reason: Error): Promise<void> {
    this.closeReason = reason;
    await this.loop;
  }

  private async runLoop(): Promise<void> {
    // Yield once, so that tasks submitted in the same tick share the first batch.
    await undefined;
    while (this.dropCancelled()) {
      try {
        await this.preempt();
        await this.admit();
        await this.step();
      } catch (error) {
        // The error does not say which sequence caused it or what state the cache is in, so all running sequences fail.
        for (const entry of [...this.running]) this.release(entry).reject(error);
      }
      // Let streams flush now. During a step, writing would take a core from llama.cpp's threads and stall them all.
      await setImmediate();
    }
    this.loop = undefined;
  }

  /** Rejects the cancelled sequences. Returns whether any sequence is left. */
  private dropCancelled(): boolean {
    const isCancelled = ({ sequence }: Entry): boolean => Boolean(this.closeReason ?? sequence.task.signal?.aborted);
    const cancelled = [
      ...this.running.filter(isCancelled).map((entry) => this.release(entry)),
      ...this.waiting.filter(isCancelled),
    ];
    if (cancelled.length > 0) this.waiting = this.waiting.filter((entry) => !isCancelled(entry));
    for (const entry of cancelled) entry.reject(this.closeReason ?? entry.sequence.task.signal?.reason);
    return this.running.length + this.waiting.length > 0;
  }

  /** Cells that no running sequence holds or has reserved. Negative when the cache is overcommitted. */
  private get freeCells(): number {
    return this.cache.cells - sum(this.running.map(({ sequence }) => sequence.reservedCells));
  }

  private async preempt(): Promise<void> {
    while (this.freeCells < 0) {
      const entry = this.running[this.running.length - 1];
      if (entry.sequence.cells > 0) {
        const fits = this.load.swappedBytes + this.cache.savedBytes(entry.slot) <= this.limits.swapBytes;
        if (fits) entry.swapped = await this.cache.save(entry.slot);
        else entry.sequence.rewind();
        this.totals[fits ? "swapped" : "recomputed"]++;
      }
      this.waiting.unshift(this.release(entry));
    }
  }

  private async admit(): Promise<void> {
    const maxHeadroom = Math.min(HEADROOM, this.cache.cells / 8);
    const headroom = ({ sequence }: Entry): number =>
      Math.min(maxHeadroom, sequence.task.maxTokens - sequence.generatedCount - 1);
    while (this.waiting.length > 0 && this.freeSlots.length > 0) {
      const [entry] = this.waiting;
      const wanted = entry.sequence.reservedCells + Math.max(0, sum([entry, ...this.running].map(headroom)));
      if (this.running.length > 0 && wanted > this.freeCells) return;
      const { swapped } = entry;
      entry.swapped = undefined;
      entry.sharedPrefix = swapped ? undefined : this.findSharedPrefix(entry);
      entry.slot = this.freeSlots.pop() as number;
      this.running.push(this.waiting.shift() as Entry);
      if (swapped) await this.cache.restore(entry.slot, swapped);
    }
  }

  private findSharedPrefix({ sequence }: Entry): Entry["sharedPrefix"] {
    if (!this.cache.keepsHistory) return undefined;
    let best: Entry["sharedPrefix"];
    for (const entry of this.running) {
      const tokens = sequence.sharedPrefixLength(entry.sequence);
      if (tokens >= MIN_SHARED_TOKENS && tokens > (best?.tokens ?? 0)) best = { entry, tokens };
    }
    return best;
  }

  /** False while the entry's shared prefix is still being computed. After that, the entry takes over those cells. */
  private isReady(entry: Entry): boolean {
    const { sharedPrefix } = entry;
    if (sharedPrefix && this.running.includes(sharedPrefix.entry)) {
      if (sharedPrefix.entry.sequence.position < sharedPrefix.tokens) return false;
      this.cache.share(sharedPrefix.entry.slot, entry.slot, sharedPrefix.tokens);
      entry.sequence.advance(sharedPrefix.tokens);
      this.totals.sharedTokens += sharedPrefix.tokens;
    }
    entry.sharedPrefix = undefined;
    return true;
  }

  /**
   * Runs one decode batch (a token for each generating sequence) and then one prefill batch. They are separate because
   * llama.cpp limits attention to each sequence's own cells only when all in a batch add the same number of tokens.
   */
  private async step(): Promise<void> {
    const ready = this.running.filter((entry) => this.isReady(entry));
    const prefilling = ready.filter(({ sequence }) => sequence.needsPrefill);
    await this.feed(ready.filter(({ sequence }) => !sequence.needsPrefill));
    await this.feed(prefilling);
  }

  /** Feeds as many of the candidates' tokens as fit in one batch, oldest sequence first. */
  private async feed(candidates: readonly Entry[]): Promise<void> {
    let spareCells = Math.max(0, this.freeCells);
    let spareTokens = this.cache.batchTokens;
    const chunks: Chunk[] = [];
    for (const { sequence, slot } of candidates) {
      if (spareTokens === 0) break;
      const reserved = sequence.reservedCells - sequence.cells;
      const { tokens, wantsLogits } = sequence.peek(Math.min(spareTokens, reserved + spareCells));
      spareTokens -= tokens.length;
      spareCells -= Math.max(0, tokens.length - reserved);
      chunks.push({ slot, position: sequence.position, tokens, wantsLogits });
    }
    if (chunks.length === 0) return;
    const logits = await this.cache.feed(chunks);

    const restarting: Entry[] = [];
    for (const [index, entry] of candidates.slice(0, chunks.length).entries()) {
      const { sequence, slot } = entry;
      try {
        const removed = sequence.advance(chunks[index].tokens.length);
        if (removed) this.cache.remove(slot, removed);
        if (removed && sequence.task.eviction.restartMode) restarting.push(entry);
        const scores = logits[index];
        const reason = scores && this.sampleNext(sequence, scores);
        if (reason) this.release(entry).resolve({ ...sequence.use, reason });
      } catch (error) {
        this.release(entry).reject(error);
      }
    }
    for (const { slot, sequence } of restarting) await this.cache.skipTo(slot, sequence.position);
  }

  /** Samples and appends the next token, or returns why the sequence ends. Every appended token is later fed. */
  private sampleNext(sequence: Sequence, logits: Float32Array): EndReason | undefined {
    if (sequence.generatedCount === 0) this.totals.promptTokens += sequence.length;
    if (sequence.generatedCount >= sequence.task.maxTokens) return "max_tokens";
    if (sequence.length >= this.limits.positions) return "position_limit";
    if (sequence.cells >= this.cache.cells) return "cache_limit";
    const token = sequence.task.next(logits, sequence.forced);
    if (token === undefined) return "stop";
    sequence.append(token);
    return undefined;
  }

  private release(entry: Entry): Entry {
    this.running.splice(this.running.indexOf(entry), 1);
    this.cache.clear(entry.slot);
    this.freeSlots.push(entry.slot);
    return entry;
  }
}
