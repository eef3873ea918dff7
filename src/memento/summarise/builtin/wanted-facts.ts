import { extractPlainFacts, type Fact } from "../../facts/facts.js";

/** How much each kind of fact is worth keeping. A `minor` fact is a number that may be only a count or a label. */
const VALUE: Record<Fact["kind"], number> = { number: 1, formula: 0.5, identifier: 0.4, minor: 0.3 };

/** The facts that a reasoning block's summary should keep, each known by its `key`, a normalised spelling. */
export class WantedFacts {
  readonly keys: ReadonlySet<string>;
  /** The keys of the numbers, which are kept even at a cost in readability. */
  readonly numbers: ReadonlySet<string>;
  private readonly values: Map<string, number>;
  /** A text with none of these has no wanted fact. `raw` is for the original text, `plain` for it with LaTeX simplified. */
  private readonly substrings: { raw: string[]; plain: string[] };

  constructor(facts: readonly Fact[]) {
    this.values = new Map(facts.map(({ key, kind }) => [key, VALUE[kind]]));
    this.keys = new Set(this.values.keys());
    const isNumber = ({ kind, key }: Fact): boolean => kind === "number" || (kind === "minor" && /^\d\d+$/.test(key));
    this.numbers = new Set(facts.filter(isNumber).map(({ key }) => key));
    this.substrings = {
      raw: [...new Set(facts.map(({ kind, text }) => (kind === "formula" ? "=" : text.split(",")[0])))],
      plain: facts.map(({ kind, text }) => (kind === "formula" ? text.slice(0, text.indexOf("=") + 1) : text)),
    };
  }

  /** The value of quoting a fact. A lone digit or a label is not worth quoting a line of code for. */
  valueOfFact(key: string, isProse: boolean): number {
    const value = this.values.get(key) ?? 0;
    return isProse || value > VALUE.minor || this.numbers.has(key) ? value : 0;
  }

  mayBeIn(raw: string): boolean {
    return this.substrings.raw.some((substring) => raw.includes(substring));
  }

  keysIn(plain: string): string[] {
    if (!this.substrings.plain.some((substring) => plain.includes(substring))) return [];
    const { stated, implied } = extractPlainFacts(plain);
    return [...new Set([...stated.keys(), ...implied])].filter((key) => this.keys.has(key));
  }
}
