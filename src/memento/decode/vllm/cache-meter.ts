import type { CacheUse, CompletionRequest } from "../completion.js";
import { type Delimiters, EvictionRule } from "../eviction/eviction.js";

/** Follows what one sequence holds of vLLM's cache, by applying the eviction rule that the plugin applies. */
export class CacheMeter {
  readonly use: CacheUse = { peak: 0, area: 0, evictedBlocks: 0, evictedTokens: 0 };
  /** The cells held now. */
  held = 0;
  private readonly rule: EvictionRule;

  constructor({ prompt, eviction }: Pick<CompletionRequest, "prompt" | "eviction">, delimiters: Delimiters) {
    this.rule = new EvictionRule(delimiters, eviction, prompt.assistantTurns);
    for (const token of prompt.tokens) this.add(token);
    // The area counts only generated tokens.
    this.use.area = 0;
  }

  /** Returns the cells held with this token, and how many of them are evicted right after it. */
  add(token: number): { cells: number; evicted: number } {
    const { use } = this;
    const cells = ++this.held;
    const eviction = this.rule.feed(token);
    const evicted = eviction ? eviction.end - eviction.start : 0;
    this.held -= evicted;
    use.peak = Math.max(use.peak, cells);
    use.area += cells;
    use.evictedBlocks += Math.sign(evicted);
    use.evictedTokens += evicted;
    return { cells, evicted };
  }
}
