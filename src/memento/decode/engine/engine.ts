import { setImmediate } from "node:timers/promises";
import { RecapkitError } from "../../../support/errors.js";
import { sum } from "../../../support/numbers.js";
import { plural } from "../../../support/text.js";
import type { Delimiters } from "../eviction/eviction.js";
import type { Chunk, KvCache } from "./kv-cache.js";
import { type CacheUse, type EndReason, Sequence, type Task } from "./sequence.js";

export interface EngineLimits {
  /** The most tokens of prompt and response together, evicted or not. */
  positions: number;
  /** Memory for swapping out preempted sequences. When it is full, they are recomputed instead. */
  swapBytes: number;
}

export interface Ending extends CacheUse {
  reason: EndReason;
}

/** A sequence that is waiting or running. */
interface Job {
  sequence: Sequence;
  resolve(ending: Ending): void;
  reject(error: unknown): void;
  slot: number;
  /** Its cache contents, while it is swapped out. */
  saved?: Buffer;
  /** A running sequence with the same prompt prefix. This one waits for it and then shares those cells. */
  donor?: { job: Job; tokens: number };
}

/** A new sequence is admitted only if every running one can still grow by this many cells, to avoid instant preemption. */
const HEADROOM = 256;
const LEAST_SHARED_TOKENS = 16;

/** The scheduler: continuous batching over one KV cache. Tasks run in arrival order, and the newest is preempted first. */
export class Engine {
  readonly totals = { promptTokens: 0, sharedTokens: 0, swapped: 0, recomputed: 0 };
  private waiting: Job[] = [];
  private readonly running: Job[] = [];
  private readonly freeSlots: number[];
  private loop: Promise<void> | undefined;
  private closedBy: Error | undefined;

  constructor(
    private readonly cache: KvCache,
    private readonly delimiters: Delimiters,
    private readonly limits: EngineLimits,
  ) {
    this.freeSlots = Array.from({ length: cache.slots }, (_, index) => cache.slots - 1 - index);
  }

  get load(): { running: number; waiting: number; cells: number; swappedBytes: number } {
    return {
      running: this.running.length,
      waiting: this.waiting.length,
      cells: sum(this.running.map(({ sequence }) => sequence.cells)),
      swappedBytes: sum(this.waiting.map(({ saved }) => saved?.length ?? 0)),
    };
  }

  /** Throws if the task's prompt could never run. */
  prepare(task: Task): Sequence {
    const sequence = new Sequence(task, this.delimiters);
    if (sequence.length === 0) throw new RecapkitError("bad_request", "The prompt is empty.");
    if (sequence.needed < this.cache.cells) return sequence;
    const sizes = `The prompt needs ${plural(sequence.needed, "token")} of a cache that holds ${plural(this.cache.cells, "token")}`;
    throw new RecapkitError("context_length_exceeded", `${sizes}. Shorten it, or raise --cache-tokens.`);
  }

  run(sequence: Sequence): Promise<Ending> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ sequence, resolve, reject, slot: -1 });
      this.loop ??= this.work();
    });
  }

  /** Fails all waiting and running sequences, and resolves once the cache is no longer in use. */
  async close(reason: Error): Promise<void> {
    this.closedBy = reason;
    await this.loop;
  }

  private async work(): Promise<void> {
    // Yield once, so that tasks submitted in the same tick share the first batch.
    await undefined;
    while (this.dropCancelled()) {
      try {
        await this.makeRoom();
        await this.admit();
        await this.step();
      } catch (error) {
        // The error does not say which sequence caused it or what state the cache is in, so all running sequences fail.
        for (const job of [...this.running]) this.release(job).reject(error);
      }
      // Let streams flush between steps. During a step, writing would take a core from llama.cpp's threads and stall
      // them all.
      await setImmediate();
    }
    this.loop = undefined;
  }

  /** Rejects the cancelled sequences. Returns whether any sequence is left. */
  private dropCancelled(): boolean {
    const isCancelled = ({ sequence }: Job): boolean => Boolean(this.closedBy ?? sequence.task.signal?.aborted);
    const cancelled = [
      ...this.running.filter(isCancelled).map((job) => this.release(job)),
      ...this.waiting.filter(isCancelled),
    ];
    if (cancelled.length > 0) this.waiting = this.waiting.filter((job) => !isCancelled(job));
    for (const job of cancelled) job.reject(this.closedBy ?? job.sequence.task.signal?.reason);
    return this.running.length + this.waiting.length > 0;
  }

  /** Cells that no running sequence holds or has reserved. Negative when the cache is overcommitted. */
  private get spare(): number {
    return this.cache.cells - sum(this.running.map(({ sequence }) => sequence.claim));
  }

  private async makeRoom(): Promise<void> {
    while (this.spare < 0) {
      const job = this.running[this.running.length - 1];
      if (job.sequence.cells > 0) {
        const fits = this.load.swappedBytes + this.cache.savedBytes(job.slot) <= this.limits.swapBytes;
        if (fits) job.saved = await this.cache.save(job.slot);
        else job.sequence.rewind();
        this.totals[fits ? "swapped" : "recomputed"]++;
      }
      this.waiting.unshift(this.release(job));
    }
  }

  private async admit(): Promise<void> {
    const most = Math.min(HEADROOM, this.cache.cells / 8);
    const headroom = ({ sequence }: Job): number =>
      Math.min(most, sequence.task.maxTokens - sequence.generatedCount - 1);
    while (this.waiting.length > 0 && this.freeSlots.length > 0) {
      const [job] = this.waiting;
      const wanted = job.sequence.claim + Math.max(0, sum([job, ...this.running].map(headroom)));
      if (this.running.length > 0 && wanted > this.spare) return;
      const { saved } = job;
      job.saved = undefined;
      job.donor = saved ? undefined : this.findDonor(job);
      job.slot = this.freeSlots.pop() as number;
      this.running.push(this.waiting.shift() as Job);
      if (saved) await this.cache.restore(job.slot, saved);
    }
  }

  private findDonor({ sequence }: Job): Job["donor"] {
    if (!this.cache.keepsHistory) return undefined;
    let best: Job["donor"];
    for (const job of this.running) {
      const tokens = sequence.sharedWith(job.sequence);
      if (tokens >= LEAST_SHARED_TOKENS && tokens > (best?.tokens ?? 0)) best = { job, tokens };
    }
    return best;
  }

  /** Returns false while the entry's shared prefix is still being computed. Once it is, the entry takes over those cells. */
  private isReady(job: Job): boolean {
    const { donor } = job;
    if (donor && this.running.includes(donor.job)) {
      if (donor.job.sequence.position < donor.tokens) return false;
      this.cache.share(donor.job.slot, job.slot, donor.tokens);
      job.sequence.advance(donor.tokens);
      this.totals.sharedTokens += donor.tokens;
    }
    job.donor = undefined;
    return true;
  }

  /**
   * Runs one decode batch (a token for each generating sequence) and then one prefill batch. They are separate because
   * llama.cpp limits attention to each sequence's own cells only when all sequences in a batch add the same number of
   * tokens.
   */
  private async step(): Promise<void> {
    const ready = this.running.filter((job) => this.isReady(job));
    const behind = ready.filter(({ sequence }) => sequence.isBehind);
    await this.feed(ready.filter(({ sequence }) => !sequence.isBehind));
    await this.feed(behind);
  }

  /** Feeds as many of the candidates' tokens as fit in one batch, oldest sequence first. */
  private async feed(candidates: readonly Job[]): Promise<void> {
    let spareCells = Math.max(0, this.spare);
    let spareTokens = this.cache.batchTokens;
    const chunks: Chunk[] = [];
    for (const { sequence, slot } of candidates) {
      if (spareTokens === 0) break;
      const promised = sequence.claim - sequence.cells;
      const { tokens, wantsLogits } = sequence.peek(Math.min(spareTokens, promised + spareCells));
      spareTokens -= tokens.length;
      spareCells -= Math.max(0, tokens.length - promised);
      chunks.push({ slot, position: sequence.position, tokens, wantsLogits });
    }
    if (chunks.length === 0) return;
    const logits = await this.cache.feed(chunks);

    const restarting: Job[] = [];
    for (const [index, job] of candidates.slice(0, chunks.length).entries()) {
      const { sequence, slot } = job;
      try {
        const removed = sequence.advance(chunks[index].tokens.length);
        if (removed) this.cache.remove(slot, removed);
        if (removed && sequence.task.eviction.restartMode) restarting.push(job);
        const scores = logits[index];
        const reason = scores && this.choose(sequence, scores);
        if (reason) this.release(job).resolve({ ...sequence.use, reason });
      } catch (error) {
        this.release(job).reject(error);
      }
    }
    for (const { slot, sequence } of restarting) await this.cache.skipTo(slot, sequence.position);
  }

  /** Samples and appends the next token, or returns why the sequence ends. Every appended token is later fed. */
  private choose(sequence: Sequence, logits: Float32Array): EndReason | undefined {
    if (sequence.generatedCount === 0) this.totals.promptTokens += sequence.length;
    if (sequence.generatedCount >= sequence.task.maxTokens) return "max_tokens";
    if (sequence.length >= this.limits.positions) return "position_limit";
    if (sequence.cells >= this.cache.cells) return "cache_limit";
    const token = sequence.task.next(logits, sequence.forced);
    if (token === undefined) return "stop";
    sequence.append(token);
    return undefined;
  }

  private release(job: Job): Job {
    this.running.splice(this.running.indexOf(job), 1);
    this.cache.clear(job.slot);
    this.freeSlots.push(job.slot);
    return job;
  }
}
