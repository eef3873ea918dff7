/** A model reasons in blocks, each followed by a summary (its memento). The block is then evicted from the KV cache. */
export interface EvictionSettings {
  /** Finished blocks that stay in the cache: 0 (the default) evicts every one, and -1 none. */
  keepLastNBlocks: number;
  /** Whether `<|block_start|>` and `<|block_end|>` are evicted with their block. It must match the model's training. */
  maskDelimiters: boolean;
  /** Delays an eviction until the next block starts, so that the answer can attend to the last block. */
  keepLastBlockForAnswer: boolean;
  /** Forces `<|block_end|>` after this many tokens in a block; 0 (the default) never does. */
  maxBlockTokens: number;
  /** Recomputes the tokens after an evicted block, without that block. Its delimiters are then always evicted. */
  restartMode: boolean;
}

/** The token ids of the four delimiters. */
export interface Delimiters {
  blockStart: number;
  blockEnd: number;
  summaryStart: number;
  summaryEnd: number;
}

/** For a model without the tokens that mark reasoning blocks. No token has a negative id, so nothing is ever evicted. */
export const NO_DELIMITERS: Delimiters = { blockStart: -1, blockEnd: -2, summaryStart: -3, summaryEnd: -4 };

/** Positions from `start` up to, but not including, `end`. */
export interface Span {
  start: number;
  end: number;
}

/** A span that is evicted once the token at position `after` has been fed. */
export interface Eviction extends Span {
  after: number;
}

/** Decides what to evict, one token at a time. Only a block with a finished memento is ever evicted. */
export class EvictionRule {
  private position = 0;
  private state: "outside" | "block" | "after_block" | "summary" = "outside";
  private block: Span = { start: 0, end: 0 };
  private readonly finished: Span[] = [];
  private turn = 0;
  private readonly masksDelimiters: boolean;

  /** Delimiters count only within `assistantTurns`, which are in order. */
  constructor(
    private readonly delimiters: Delimiters,
    private readonly settings: EvictionSettings,
    private readonly assistantTurns: readonly Span[],
  ) {
    this.masksDelimiters = settings.maskDelimiters || settings.restartMode;
  }

  /** The token that must come next, when a block has reached `maxBlockTokens`. */
  get forced(): number | undefined {
    const { maxBlockTokens } = this.settings;
    const length = this.position - this.block.start - (this.masksDelimiters ? 1 : 0);
    const isFull = this.state === "block" && maxBlockTokens > 0 && length >= maxBlockTokens;
    return isFull ? this.delimiters.blockEnd : undefined;
  }

  feed(token: number): Eviction | undefined {
    const position = this.position++;
    const turn = this.assistantTurns[this.turn];
    if (!turn || position < turn.start) return undefined;
    const isDue = this.advance(token, position);
    if (this.position >= turn.end) {
      this.turn++;
      this.state = "outside";
    }
    const { keepLastNBlocks } = this.settings;
    if (!isDue || keepLastNBlocks < 0 || this.finished.length <= keepLastNBlocks) return undefined;
    const { start, end } = this.finished.shift() as Span;
    return start < end ? { start, end, after: position } : undefined;
  }

  /** Updates the state for a token, and returns whether a finished block may be evicted after it. */
  private advance(token: number, position: number): boolean {
    const { blockStart, blockEnd, summaryStart, summaryEnd } = this.delimiters;
    if (token === blockStart) {
      this.state = "block";
      this.block = { start: this.masksDelimiters ? position : position + 1, end: position };
      return this.settings.keepLastBlockForAnswer;
    }
    if (token === blockEnd && this.state === "block") {
      this.state = "after_block";
      this.block.end = this.masksDelimiters ? position + 1 : position;
    } else if (token === summaryStart && (this.state === "block" || this.state === "after_block")) {
      if (this.state === "block") this.block.end = position;
      this.state = "summary";
    } else if (token === summaryEnd && this.state === "summary") {
      this.state = "outside";
      this.finished.push(this.block);
      return !this.settings.keepLastBlockForAnswer;
    }
    return false;
  }
}
