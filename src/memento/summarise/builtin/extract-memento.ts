import { sum } from "../../../support/numbers.js";
import type { Fact } from "../../facts/facts.js";
import { type Choice, Draft, type Size } from "./draft.js";
import { excerptsOf, GRAINS, type Grain } from "./excerpts.js";
import { type Statement, statementsOf } from "./statements.js";
import { sharedTerms, unionOfTerms } from "./terms.js";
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
 * Writes a memento with no model, by quoting the block: its main result, then the statements that hold reused facts,
 * then the most salient other statements. It quotes whole sentences if the reused numbers fit that way, and shorter
 * excerpts if not.
 */
export function extractMemento(block: string, tokens: number, reused: readonly Fact[]): string {
  const budget = { chars: Math.floor(block.length * MAX_SHARE), tokens: Math.floor(tokens * MAX_SHARE) };
  const statements = statementsOf(block);
  const extraction = new Extraction(statements, reused, budget);
  const draft = extraction.coverNumbers();
  extraction.enrich(draft);
  if (draft.choices.length > 0) return draft.toString();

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
  private readonly holders: number[];
  private readonly cache = new Map<string, Choice[]>();

  constructor(
    private readonly statements: Statement[],
    reused: readonly Fact[],
    private readonly budget: Size,
  ) {
    this.wanted = new WantedFacts(reused);
    this.salience = salienceOf(statements);
    this.ranking = [...statements.keys()].sort((a, b) => this.salience[b] - this.salience[a]).slice(0, MAX_CANDIDATES);
    this.holders = this.ranking.filter(
      (index) => this.wanted.mayBeIn(statements[index].raw) && this.wanted.keysIn(statements[index].text).length > 0,
    );
  }

  /** Returns the most readable draft that has all the reused numbers, or else the draft that has the most. */
  coverNumbers(): Draft {
    let best: { draft: Draft; held: number } | undefined;
    for (const [depth, grain] of GRAINS.entries()) {
      const draft = new Draft(this.budget);
      const resultShare = grain === "phrase" ? RESULT_SHARE / 2 : RESULT_SHARE;
      this.ranking.slice(0, 3).some((index) => draft.tryAdd(this.choices(index, "sentence")[0], resultShare));
      this.cover(draft, GRAINS.slice(0, depth + 1), this.wanted.numbers);
      const held = [...this.wanted.numbers].filter((key) => draft.covers(key)).length;
      if (!best || held > best.held) best = { draft, held };
      if (held === this.wanted.numbers.size) break;
    }
    return (best as { draft: Draft }).draft;
  }

  /**
   * Spends the remaining budget: first on widening fragments to sentences, then on other reused facts, then on salient
   * statements.
   */
  enrich(draft: Draft): void {
    for (const grain of ["clause", "sentence"] as const) {
      for (const part of [...draft.choices]) {
        const wider = ({ from, to }: Choice): boolean =>
          from <= part.from && to >= part.to && to - from > part.to - part.from;
        this.choices(part.statement, grain).some((choice) => wider(choice) && draft.tryAdd(choice));
      }
    }
    this.cover(draft, ["sentence"], this.wanted.keys);

    let said = unionOfTerms(draft.choices.map(({ statement }) => this.statements[statement].terms));
    for (const index of this.ranking) {
      const { terms, raw } = this.statements[index];
      if (this.salience[index] < 0.2 && draft.choices.length > 1) break;
      const share = draft.choices.length < 2 ? 1 : FILL_SHARE;
      // A cheap lower bound on the cleaned length. Cleaning shortens maths a lot, and prose hardly at all.
      const leastChars = raw.length * (raw.includes("=") ? 0.3 : 0.8);
      if (leastChars > draft.charsLeft(share) || draft.quotes(index) || sharedTerms(terms, said) > terms.length * 0.7)
        continue;
      const [choice] = this.choices(index, "sentence");
      if (draft.choices.some((other) => other.text === choice.text)) continue;
      if (draft.tryAdd(choice, share)) said = unionOfTerms([said, terms]);
    }
    if (draft.choices.length > 0) return;
    this.ranking.some((index) =>
      this.choices(index, "clause").some((choice) => choice.text.length > 20 && draft.tryAdd(choice)),
    );
  }

  /** Greedy weighted set cover: the excerpt with most new facts for its length goes first. */
  private cover(draft: Draft, grains: readonly Grain[], keys: ReadonlySet<string>): void {
    const isOpen = (key: string): boolean => keys.has(key) && !draft.covers(key);
    if (![...keys].some(isOpen)) return;
    let open = this.holders.flatMap((index) => grains.flatMap((grain) => this.choices(index, grain)));
    const worth = ({ keys: held, text, statement }: Choice): number => {
      const gain = sum(held.filter(isOpen).map((key) => this.wanted.worthOf(key, !this.statements[statement].isCode)));
      // The constant is a fixed cost for each excerpt, which favours a few whole thoughts over many fragments.
      return (gain * 1.4 ** this.salience[statement]) / (text.length + (grains.length === 1 ? 60 : 15));
    };
    while (open.length > 0) {
      const ranked = open.map((choice) => ({ choice, worth: worth(choice) })).filter((entry) => entry.worth > 0);
      ranked.sort((a, b) => b.worth - a.worth);
      const taken = ranked.findIndex(({ choice }) => draft.tryAdd(choice));
      open = taken === -1 ? [] : ranked.slice(taken + 1, taken + MAX_CANDIDATES).map(({ choice }) => choice);
    }
  }

  private choices(index: number, grain: Grain): Choice[] {
    const name = `${grain}${index}`;
    let choices = this.cache.get(name);
    if (!choices) {
      const wanted = (text: string): boolean => this.wanted.keysIn(text).some((key) => this.wanted.numbers.has(key));
      const excerpts = excerptsOf(this.statements[index], index, grain, wanted);
      choices = excerpts.map((excerpt) => ({ ...excerpt, keys: this.wanted.keysIn(excerpt.text) }));
      this.cache.set(name, choices);
    }
    return choices;
  }
}

/** Salience is a statement's weight, plus its use of the block's recurring words, minus a penalty for length. */
function salienceOf(statements: readonly Statement[]): number[] {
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
