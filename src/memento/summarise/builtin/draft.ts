import { countTokens } from "../../../models/tokenizer.js";
import { sum } from "../../../support/numbers.js";
import type { Excerpt } from "./excerpts.js";

export interface Size {
  chars: number;
  tokens: number;
}

/** An excerpt that may be added to a draft. */
export interface Candidate extends Excerpt {
  /** The keys of the facts in it, such as numbers and formulas, that the summary should keep. */
  keys: string[];
  tokens?: number;
}

/** A memento (the summary of a reasoning block), assembled within a size budget from excerpts that do not overlap. */
export class Draft {
  excerpts: Candidate[] = [];
  private covered = new Set<string>();
  private readonly used: Size = { chars: 0, tokens: 0 };

  constructor(private readonly budget: Size) {}

  covers(key: string): boolean {
    return this.covered.has(key);
  }

  charsLeft(share: number): number {
    return this.budget.chars * share - this.used.chars;
  }

  quotes(statementIndex: number): boolean {
    return this.excerpts.some((candidate) => candidate.statement === statementIndex);
  }

  /** Adds an excerpt, replacing any that it overlaps, unless that would exceed `share` of the budget or lose a fact. */
  tryAdd(candidate: Candidate, share = 1): boolean {
    const replaced = this.excerpts.filter(
      ({ statement, from, to }) => statement === candidate.statement && from < candidate.to && candidate.from < to,
    );
    const chars = this.used.chars + candidate.text.length + 1 - sum(replaced.map(({ text }) => text.length + 1));
    if (chars > this.budget.chars * share) return false;
    if (replaced.some(({ keys }) => keys.some((key) => !candidate.keys.includes(key)))) return false;
    candidate.tokens ??= countTokens(` ${candidate.text}`);
    const tokens = this.used.tokens + candidate.tokens - sum(replaced.map((other) => other.tokens ?? 0));
    if (tokens > this.budget.tokens * share) return false;

    Object.assign(this.used, { chars, tokens });
    this.excerpts = [...this.excerpts.filter((other) => !replaced.includes(other)), candidate];
    for (const key of candidate.keys) this.covered.add(key);
    return true;
  }

  /** Joins the excerpts in the order that they have in the block. */
  toString(): string {
    const ordered = this.excerpts.toSorted((a, b) => a.statement - b.statement || a.from - b.from);
    const joined = ordered.map(({ text }) => text).join(" ");
    return joined.replaceAll("… …", " … ").replace(/(?<=。) /g, "");
  }
}
