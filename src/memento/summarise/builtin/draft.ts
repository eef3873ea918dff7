import { countTokens } from "../../../models/tokenizer.js";
import { sum } from "../../../support/numbers.js";
import type { Excerpt } from "./excerpts.js";

export interface Size {
  chars: number;
  tokens: number;
}

/** An excerpt that may be added to a draft. */
export interface Choice extends Excerpt {
  /** The keys of the wanted facts that the excerpt contains. */
  keys: string[];
  tokens?: number;
}

/** A memento being assembled from excerpts that do not overlap, within a size budget. */
export class Draft {
  choices: Choice[] = [];
  private covered = new Set<string>();
  private readonly used: Size = { chars: 0, tokens: 0 };

  constructor(private readonly budget: Size) {}

  covers(key: string): boolean {
    return this.covered.has(key);
  }

  charsLeft(share: number): number {
    return this.budget.chars * share - this.used.chars;
  }

  quotes(statement: number): boolean {
    return this.choices.some((choice) => choice.statement === statement);
  }

  /** Adds an excerpt, replacing any that it overlaps, unless that would exceed `share` of the budget or lose a fact. */
  tryAdd(choice: Choice, share = 1): boolean {
    const replaced = this.choices.filter(
      ({ statement, from, to }) => statement === choice.statement && from < choice.to && choice.from < to,
    );
    const chars = this.used.chars + choice.text.length + 1 - sum(replaced.map(({ text }) => text.length + 1));
    if (chars > this.budget.chars * share) return false;
    if (replaced.some(({ keys }) => keys.some((key) => !choice.keys.includes(key)))) return false;
    choice.tokens ??= countTokens(` ${choice.text}`);
    const tokens = this.used.tokens + choice.tokens - sum(replaced.map((other) => other.tokens ?? 0));
    if (tokens > this.budget.tokens * share) return false;

    Object.assign(this.used, { chars, tokens });
    this.choices = [...this.choices.filter((other) => !replaced.includes(other)), choice];
    for (const key of choice.keys) this.covered.add(key);
    return true;
  }

  /** Joins the excerpts in the order that they have in the block. */
  toString(): string {
    const ordered = this.choices.toSorted((a, b) => a.statement - b.statement || a.from - b.from);
    const joined = ordered.map(({ text }) => text).join(" ");
    return joined.replaceAll("… …", " … ").replace(/(?<=。) /g, "");
  }
}
