import { countTokens } from "../../models/tokenizer.js";
import { Histogram, ratio, round } from "../../support/numbers.js";
import type { CarryOverResult } from "../facts/carry-over.js";
import type { Fact } from "../facts/facts.js";
import type { MementoBlock } from "../format.js";

export type BlockMeasure = ReturnType<typeof measureBlock>;
export type MementoStatistics = ReturnType<StatisticsFold["result"]>;

export interface RowMeasure {
  domain: string | null;
  /** Absent where the dataset has no sentences. */
  sentences?: number;
  blocks: (BlockMeasure & { score?: number })[];
}

/** A `domain` column may hold any number of values. Those past this limit are counted together as "(others)". */
const MAX_DOMAINS = 20;

/**
 * Measures a reasoning block and its summary (memento). `reused` are the block's facts that later text needs, and
 * `check` lists those that the summary misses, and the numbers that it invents.
 */
export function measureBlock({ text, summary }: MementoBlock, tokens: number, reused: Fact[], check: CarryOverResult) {
  const numbers = (facts: Fact[]): number => facts.filter(({ kind }) => kind === "number").length;
  return {
    chars: text.length,
    tokens,
    summaryChars: summary.length,
    summaryTokens: countTokens(summary),
    reusedFacts: reused.length,
    reusedNumbers: numbers(reused),
    missingNumbers: numbers(check.missing),
    missing: check.missing.map((fact) => fact.text),
    invented: check.invented,
  };
}

class SizeMedians {
  private rows = 0;
  private readonly blockCounts = new Histogram();
  private readonly blockChars = new Histogram();
  private readonly mementoChars = new Histogram();
  private readonly ratios = new Histogram();

  add({ blocks }: RowMeasure): void {
    this.rows++;
    this.blockCounts.add(blocks.length);
    for (const { chars, summaryChars } of blocks) {
      this.blockChars.add(chars);
      this.mementoChars.add(summaryChars);
      this.ratios.add(round(summaryChars / chars, 3));
    }
  }

  result() {
    return {
      rows: this.rows,
      median_blocks: this.blockCounts.median(),
      median_block_chars: this.blockChars.median(),
      median_memento_chars: this.mementoChars.median(),
      /** The median of a memento's characters divided by its block's. */
      median_ratio: this.ratios.median(),
    };
  }
}

/** The dataset card's statistics, gathered a row at a time. */
export class StatisticsFold {
  private readonly all = new SizeMedians();
  private readonly domains = new Map<string, SizeMedians>();
  private readonly totals = { sentences: 0, rowsWithSentences: 0, blocks: 0, judged: 0, good: 0 };
  private readonly lengths = { chars: 0, tokens: 0, summaryChars: 0, summaryTokens: 0 };
  private readonly facts = { reused: 0, missing: 0, reusedNumbers: 0, missingNumbers: 0, inventing: 0 };

  add(row: RowMeasure): void {
    const { totals, lengths, facts } = this;
    this.all.add(row);
    if (row.domain !== null) {
      const name = this.domains.has(row.domain) || this.domains.size < MAX_DOMAINS ? row.domain : "(others)";
      const sizes = this.domains.get(name) ?? new SizeMedians();
      this.domains.set(name, sizes);
      sizes.add(row);
    }
    totals.sentences += row.sentences ?? 0;
    totals.rowsWithSentences += row.sentences === undefined ? 0 : 1;
    for (const block of row.blocks) {
      const { score } = block;
      totals.blocks++;
      for (const key of ["chars", "tokens", "summaryChars", "summaryTokens"] as const) lengths[key] += block[key];
      facts.reused += block.reusedFacts;
      facts.missing += block.missing.length;
      facts.reusedNumbers += block.reusedNumbers;
      facts.missingNumbers += block.missingNumbers;
      if (block.invented.length > 0) facts.inventing++;
      if (score !== undefined) totals.judged++;
      if (score !== undefined && score >= 8) totals.good++;
    }
  }

  result() {
    const { totals, lengths, facts } = this;
    const sizes = this.all.result();
    return {
      ...sizes,
      blocks: totals.blocks,
      sentences_per_row: ratio(totals.sentences, totals.rowsWithSentences, 1),
      mean_block_tokens: ratio(lengths.tokens, totals.blocks, 1),
      mean_memento_tokens: ratio(lengths.summaryTokens, totals.blocks, 1),
      block_tokens_per_row: ratio(lengths.tokens, sizes.rows, 1),
      memento_tokens_per_row: ratio(lengths.summaryTokens, sizes.rows, 1),
      /** The size of all mementos divided by the size of all blocks. */
      token_ratio: ratio(lengths.summaryTokens, lengths.tokens),
      char_ratio: ratio(lengths.summaryChars, lengths.chars),
      /** Of the numbers and facts that later text reuses, the share that the mementos keep. */
      reused_numbers_kept: ratio(facts.reusedNumbers - facts.missingNumbers, facts.reusedNumbers),
      reused_facts_kept: ratio(facts.reused - facts.missing, facts.reused),
      mementos_with_invented_numbers: ratio(facts.inventing, totals.blocks),
      judged_mementos: totals.judged,
      judged_8_or_better: ratio(totals.good, totals.judged),
      by_domain: Object.fromEntries([...this.domains].map(([name, domain]) => [name, domain.result()])),
    };
  }
}
