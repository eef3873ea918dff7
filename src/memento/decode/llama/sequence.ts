import type { CacheUse, Prompt } from "../completion.js";
import {
  type Delimiters,
  type Eviction,
  EvictionRule,
  type EvictionSettings,
  type Span,
} from "../eviction/eviction.js";

// A model reasons in blocks, each followed by a summary (its memento). A summarised block is evicted from the KV cache,
// in which a cell holds one token. In restart mode, the tokens after an evicted block are then fed again without it.

/** One generation, as the scheduler sees it. */
export interface Task {
  prompt: Prompt;
  eviction: EvictionSettings;
  maxTokens: number;
  /** Returns the next token, which must be `forced` if that is set, or undefined to stop. */
  next(logits: Float32Array, forced: number | undefined): number | undefined;
  /** Called once for each generated token after it is fed, with the cells then held and the cells evicted after it. */
  onFed?(cells: number, evicted: number): void;
  signal?: AbortSignal;
}

/** A task's tokens, and how many of them have been fed into the cache. */
export class Sequence {
  /** The next position to feed. */
  position = 0;
  /** The cells that the sequence holds, in the cache or swapped out. */
  cells = 0;
  readonly use: CacheUse = { peak: 0, area: 0, evictedBlocks: 0, evictedTokens: 0 };
  /** The most cells that the sequence holds at once during prefill. */
  prefillCells = 0;
  /** The length of the prefix that other sequences may share: it is never evicted, and no eviction precedes it. */
  private readonly shareableLength: number;
  private readonly generated: number[] = [];
  private readonly rule: EvictionRule;
  /** Every eviction that the tokens so far cause. Those from index `applied` on have not happened yet. */
  private readonly evictions: Eviction[] = [];
  private applied = 0;
  /** How many positions have been fed at least once. Recomputed tokens are not counted again in `use`. */
  private furthestPosition = 0;

  constructor(
    readonly task: Task,
    delimiters: Delimiters,
  ) {
    const { tokens, assistantTurns } = task.prompt;
    this.rule = new EvictionRule(delimiters, task.eviction, assistantTurns);
    let held = 0;
    for (const token of tokens) {
      this.prefillCells = Math.max(this.prefillCells, ++held);
      held -= this.trackEviction(token);
    }
    // The last token is not shared, as its logits are needed. Nor is the one before a block, which restart mode modifies.
    const firstBlock = tokens.indexOf(delimiters.blockStart);
    this.shareableLength = Math.max(0, (firstBlock === -1 ? tokens.length : firstBlock) - 1);
  }

  get length(): number {
    return this.task.prompt.tokens.length + this.generated.length;
  }

  get generatedCount(): number {
    return this.generated.length;
  }

  get forced(): number | undefined {
    return this.rule.forced;
  }

  /** Whether there is more to feed than the token just sampled: the prompt, or tokens to recompute. */
  get needsPrefill(): boolean {
    return this.length - this.position > 1;
  }

  /** The cells that the sequence needs to continue: one more than it holds, or enough to finish prefill. */
  get reservedCells(): number {
    return Math.max(this.cells + 1, this.needsPrefill ? this.prefillCells : 0);
  }

  /** The length of the prefix whose cells the two sequences can share. */
  sharedPrefixLength(other: Sequence): number {
    const limit = Math.min(this.shareableLength, other.shareableLength);
    let count = 0;
    while (count < limit && this.task.prompt.tokens[count] === other.task.prompt.tokens[count]) count++;
    return count;
  }

  append(token: number): void {
    this.generated.push(token);
    this.trackEviction(token);
  }

  /** The next tokens to feed. They stop at an eviction, since later tokens must not attend to the evicted block. */
  peek(limit: number): { tokens: number[]; wantsLogits: boolean } {
    const eviction = this.evictions[this.applied];
    const end = Math.min(this.position + limit, eviction ? eviction.after + 1 : this.length);
    const prompt = this.task.prompt.tokens;
    const tokens: number[] = [];
    for (let at = this.position; at < end; at++) tokens.push(prompt[at] ?? this.generated[at - prompt.length]);
    const willRestart = eviction?.after === end - 1 && this.task.eviction.restartMode;
    return { tokens, wantsLogits: end === this.length && !willRestart };
  }

  /** Records that `count` tokens were fed, and returns the positions that must now be evicted. */
  advance(count: number): Span | undefined {
    this.position += count;
    this.cells += count;
    const eviction =
      this.evictions[this.applied]?.after === this.position - 1 ? this.evictions[this.applied++] : undefined;
    if (this.position > this.furthestPosition) this.recordUse(eviction ? eviction.end - eviction.start : 0);
    if (!eviction) return undefined;

    const { restartMode } = this.task.eviction;
    const removed = { start: eviction.start, end: restartMode ? this.position : eviction.end };
    this.cells -= removed.end - removed.start;
    if (restartMode) this.position = eviction.end;
    return removed;
  }

  /** Starts again after preemption. A memento's KV entries depend on its block, so evicted tokens are fed again too. */
  rewind(): void {
    this.prefillCells = Math.max(this.prefillCells, this.use.peak);
    this.position = 0;
    this.cells = 0;
    this.applied = 0;
  }

  /** Passes a token to the eviction rule, and returns how many tokens will be evicted after it. */
  private trackEviction(token: number): number {
    const eviction = this.rule.feed(token);
    if (!eviction) return 0;
    this.evictions.push(eviction);
    return eviction.end - eviction.start;
  }

  private recordUse(evicted: number): void {
    const { use, cells } = this;
    this.furthestPosition = this.position;
    use.peak = Math.max(use.peak, cells);
    use.evictedBlocks += Math.sign(evicted);
    use.evictedTokens += evicted;
    if (this.position <= this.task.prompt.tokens.length) return;
    use.area += cells;
    this.task.onFed?.(cells, evicted);
  }
}
