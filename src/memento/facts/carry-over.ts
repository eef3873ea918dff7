import { toPlainText } from "../text/plain-text.js";
import { extractFacts, type Fact, type Facts, findNumberWords, hasFact } from "./facts.js";

export interface CarryOverResult {
  /** Facts that the block introduces and later text reuses, but the memento lacks. */
  missing: Fact[];
  /** Numbers of the memento that are in neither its block nor anything before it. */
  invented: string[];
}

/**
 * The carry-over check: does each memento (the summary of a block of reasoning) keep the facts that its block introduces
 * and later text reuses? The block then leaves the model's context. The problem never does, so its facts are exempt.
 */
export class CarryOver {
  /** Each block's reused facts. Minor numbers, such as list markers, are included, though `check` does not require them. */
  readonly reused: Fact[][];
  /** The first block in which each fact's key appears; -1 for the problem. */
  private readonly firstSeen = new Map<string, number>();
  /** The same for numbers written as words. It is built on demand, since few traces need it. */
  private spelled: Map<string, number> | undefined;
  private readonly texts: string[];

  constructor(problem: string, blocks: readonly string[], answer: string) {
    this.texts = [problem, ...blocks];
    const facts = [...this.texts, answer].map(extractFacts);
    const lastStated = new Map<string, number>();
    for (const [position, { stated, implied }] of facts.entries()) {
      for (const key of stated.keys()) lastStated.set(key, position - 1);
      for (const key of [...stated.keys(), ...implied])
        if (!this.firstSeen.has(key)) this.firstSeen.set(key, position - 1);
    }
    this.reused = blocks.map((_, block) =>
      [...facts[block + 1].stated.values()].filter(
        ({ key }) => this.firstSeen.get(key) === block && (lastStated.get(key) ?? block) > block,
      ),
    );
  }

  required(block: number): Fact[] {
    return this.reused[block].filter(({ kind }) => kind !== "minor");
  }

  /** The facts to name in the prompt for a memento. A number appears as its whole term (17π/16), unless a formula has it. */
  factsToKeep(block: number): string[] {
    const facts = this.required(block);
    const formulas = extractFacts(facts.flatMap(({ kind, text }) => (kind === "formula" ? [text] : [])).join("; "));
    const listed = facts.filter(({ kind, key }) => kind !== "number" || !hasFact(formulas, key));
    return [...new Set(listed.map(({ term, text }) => term ?? text))];
  }

  check(block: number, memento: string): CarryOverResult {
    const facts = extractFacts(memento);
    const missing = this.required(block).filter((fact) => !containsFact(memento, facts, fact));
    const isKnown = (key: string): boolean => (this.firstSeen.get(key) ?? Number.POSITIVE_INFINITY) <= block;
    const unknown = [...facts.stated.values()].filter(
      ({ kind, key, text }) =>
        (kind === "number" || kind === "minor") &&
        !isKnown(key) &&
        !(text.includes(",") && text.split(",").every(isKnown)),
    );
    return { missing, invented: unknown.filter(({ key }) => !this.isSpelled(key, block)).map(({ text }) => text) };
  }

  /** Whether the number is written as a word in this block or before it. */
  private isSpelled(key: string, block: number): boolean {
    const numbersIn = (text: string): string[] => [...findNumberWords(text), ...(text.includes("²") ? ["2"] : [])];
    // Reversed, so that the map keeps each number's first block.
    this.spelled ??= new Map(
      this.texts
        .flatMap((text, position) => numbersIn(text).map((number) => [number, position - 1] as const))
        .reverse(),
    );
    return (this.spelled.get(key) ?? Number.POSITIVE_INFINITY) <= block;
  }
}

export function passesCarryOver({ missing, invented }: CarryOverResult): boolean {
  return missing.length === 0 && invented.length === 0;
}

function containsFact(memento: string, facts: Facts, { kind, key, text }: Fact): boolean {
  if (hasFact(facts, key)) return true;
  if (kind === "identifier") return new RegExp(`\\b${key}\\b`).test(memento);
  // A formula may stand inside a longer expression, or be spaced in another way.
  return kind === "formula" && toPlainText(memento).replaceAll(" ", "").includes(text);
}
