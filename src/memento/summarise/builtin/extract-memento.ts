import { sum } from "../../../support/numbers.js";
import type { Fact } from "../../facts/facts.js";
import { type Candidate, Draft, type Size } from "./draft.js";
import { GRANULARITIES, type Granularity, listExcerpts } from "./excerpts.js";
import { type Statement, splitStatements } from "./statements.js";
import { countSharedTerms, unionOfTerms } from "./terms.js";
import { WantedFacts } from "./wanted-facts.js";

/** The budget, as a share of the block. It is under a quarter by a margin, since tokenizers count differently. */
const MAX_SHARE = 0.24;
/** Sentences that carry no reused fact may fill this much of the budget. */
const FILL_SHARE = 0.85;
/** The block's main result may take this much of the budget before reused facts get their turn. */
const RESULT_SHARE = 0.45;
/** The greedy choice takes quadratic time, so only this many of a block's best statements are considered. */
const MAX_CANDIDATES = 600;

/**
 * Summarises a reasoning block with no model, by quoting it: its main result, then the statements with `reused` facts
 * (numbers, formulas and names that later text needs), then the most salient others. It prefers whole sentences.
 */
export function extractMemento(block: string, tokens: number, reused: readonly Fact[]): string {
  const budget = { chars: Math.floor(block.length * MAX_SHARE), tokens: Math.floor(tokens * MAX_SHARE) };
  const statements = splitStatements(block);
  const extraction = new Extraction(statements, reused, budget);
  const draft = extraction.coverNumbers();
  extraction.fillBudget(draft);
  if (draft.excerpts.length > 0) return draft.toString();

  // No sentence fits: the block is tiny, or one unbroken run.
  const best = statements.toSorted((a, b) => b.weight - a.weight)[0]?.text ?? block.trim();
  const room = Math.floor(Math.min(budget.chars, (budget.tokens * block.length) / tokens) * 0.8);
  const words = best.slice(0, Math.max(room, 12)).replace(/[\ud800-\udbff]$/, "");
  return words === best ? best : `${words.replace(/(?<=.) \S{0,20}$/, "")}…`;
}

class Extraction {
  private readonly wanted: WantedFacts;
  private readonly salience: number[];
  /** Statements by falling salience. */
  private readonly ranking: number[];
  /** The ranked statements that contain a wanted fact. */
  private readonly withFacts: number[];
  private readonly cache = new Map<string, Candidate[]>();

  constructor(
    private readonly statements: Statement[],
    reused: readonly Fact[],
    private readonly budget: Size,
  ) {
    this.wanted = new WantedFacts(reused);
    this.salience = computeSalience(statements);
    this.ranking = [...statements.keys()].sort((a, b) => this.salience[b] - this.salience[a]).slice(0, MAX_CANDIDATES);
    this.withFacts = this.ranking.filter(
      (index) => this.wanted.mayBeIn(statements[index].raw) && this.wanted.keysIn(statements[index].text).length > 0,
    );
  }

  /** Returns the most readable draft that has all the reused numbers, or else the draft that has the most. */
  coverNumbers(): Draft {
    let best: { draft: Draft; held: number } | undefined;
    for (const [depth, granularity] of GRANULARITIES.entries()) {
      const draft = new Draft(this.budget);
      const resultShare = granularity === "phrase" ? RESULT_SHARE / 2 : RESULT_SHARE;
      this.ranking.slice(0, 3).some((index) => draft.tryAdd(this.candidates(index, "sentence")[0], resultShare));
      this.coverFacts(draft, GRANULARITIES.slice(0, depth + 1), this.wanted.numbers);
      const held = [...this.wanted.numbers].filter((key) => draft.covers(key)).length;
      if (!best || held > best.held) best = { draft, held };
      if (held === this.wanted.numbers.size) break;
    }
    return (best as { draft: Draft }).draft;
  }

  /** Spends what is left: on widening fragments to sentences, then other reused facts, then salient statements. */
  fillBudget(draft: Draft): void {
    for (const granularity of ["clause", "sentence"] as const) {
      for (const part of [...draft.excerpts]) {
        const wider = ({ from, to }: Candidate): boolean =>
          from <= part.from && to >= part.to && to - from > part.to - part.from;
        this.candidates(part.statement, granularity).some((candidate) => wider(candidate) && draft.tryAdd(candidate));
      }
    }
    this.coverFacts(draft, ["sentence"], this.wanted.keys);

    let quotedTerms = unionOfTerms(draft.excerpts.map(({ statement }) => this.statements[statement].terms));
    for (const index of this.ranking) {
      const { terms, raw } = this.statements[index];
      if (this.salience[index] < 0.2 && draft.excerpts.length > 1) break;
      const share = draft.excerpts.length < 2 ? 1 : FILL_SHARE;
      // A cheap lower bound on the cleaned length. Cleaning shortens maths a lot, and prose hardly at all.
      const leastChars = raw.length * (raw.includes("=") ? 0.3 : 0.8);
      if (
        leastChars > draft.charsLeft(share) ||
        draft.quotes(index) ||
        countSharedTerms(terms, quotedTerms) > terms.length * 0.7
      )
        continue;
      const [candidate] = this.candidates(index, "sentence");
      if (draft.excerpts.some((other) => other.text === candidate.text)) continue;
      if (draft.tryAdd(candidate, share)) quotedTerms = unionOfTerms([quotedTerms, terms]);
    }
    if (draft.excerpts.length > 0) return;
    this.ranking.some((index) =>
      this.candidates(index, "clause").some((candidate) => candidate.text.length > 20 && draft.tryAdd(candidate)),
    );
  }

  /** Greedy weighted set cover: the excerpt with most new facts for its length goes first. */
  private coverFacts(draft: Draft, granularities: readonly Granularity[], keys: ReadonlySet<string>): void {
    const isMissing = (key: string): boolean => keys.has(key) && !draft.covers(key);
    if (![...keys].some(isMissing)) return;
    let remaining = this.withFacts.flatMap((index) =>
      granularities.flatMap((granularity) => this.candidates(index, granularity)),
    );
    const worth = ({ keys: held, text, statement }: Candidate): number => {
      const gain = sum(
        held.filter(isMissing).map((key) => this.wanted.valueOfFact(key, !this.statements[statement].isCode)),
      );
      // The constant is a fixed cost for each excerpt, which favours a few whole thoughts over many fragments.
      return (gain * 1.4 ** this.salience[statement]) / (text.length + (granularities.length === 1 ? 60 : 15));
    };
    while (remaining.length > 0) {
      const ranked = remaining
        .map((candidate) => ({ candidate, worth: worth(candidate) }))
        .filter((entry) => entry.worth > 0);
      ranked.sort((a, b) => b.worth - a.worth);
      const taken = ranked.findIndex(({ candidate }) => draft.tryAdd(candidate));
      remaining = taken === -1 ? [] : ranked.slice(taken + 1, taken + MAX_CANDIDATES).map(({ candidate }) => candidate);
    }
  }

  private candidates(index: number, granularity: Granularity): Candidate[] {
    const name = `${granularity}${index}`;
    let choices = this.cache.get(name);
    if (!choices) {
      const wanted = (text: string): boolean => this.wanted.keysIn(text).some((key) => this.wanted.numbers.has(key));
      const excerpts = listExcerpts(this.statements[index], index, granularity, wanted);
      choices = excerpts.map((excerpt) => ({ ...excerpt, keys: this.wanted.keysIn(excerpt.text) }));
      this.cache.set(name, choices);
    }
    return choices;
  }
}

/** Salience is a statement's weight, plus its use of the block's recurring words, minus a penalty for length. */
function computeSalience(statements: readonly Statement[]): number[] {
  const uses = new Map<number, number>();
  for (const { terms } of statements) for (const term of terms) uses.set(term, (uses.get(term) ?? 0) + 1);
  const centrality = statements.map(({ terms }) => {
    let total = 0;
    for (const term of terms) total += Math.log(uses.get(term) ?? 1);
    return total / Math.sqrt(terms.length + 4);
  });
  const peak = centrality.reduce((a, b) => Math.max(a, b), 1e-9);
  return statements.map(
    ({ weight, raw }, index) => weight + (1.2 * centrality[index]) / peak - Math.max(0, raw.length - 180) / 200,
  );
}
