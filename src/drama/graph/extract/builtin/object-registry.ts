import { stem } from "../../language/words.js";
import type { OutlineEntity } from "../outline.js";
import type { Phrase } from "./phrases.js";
import { type Token, textOf } from "./tokens.js";

const MOST_THINGS = 100;

/** The props or the scenes of a caption. "A red cup" and "the cup" are one, and "a blue cup" is another. */
export class Things {
  private readonly known: (OutlineEntity & { head: string; details: string[] })[] = [];

  constructor(private readonly prefix: string) {}

  labels(): OutlineEntity[] {
    return this.known.map(({ id, name }) => ({ id, name }));
  }

  resolve(tokens: readonly Token[], { start, end, head: noun }: Phrase): OutlineEntity | undefined {
    const words = tokens.slice(start, end).filter(({ tag }) => tag !== "DET" && tag !== "NUM");
    const head = stem(noun.word);
    const details = words.slice(0, -1).map(({ word }) => word);
    const found = this.known.findLast(
      (one) => one.head === head && (one.details.length === 0 || details.every((word) => one.details.includes(word))),
    );
    if (found || words.length === 0 || this.known.length >= MOST_THINGS) return found;
    this.known.push({ id: `${this.prefix}${this.known.length + 1}`, name: textOf(words).toLowerCase(), head, details });
    return this.known.at(-1);
  }
}
