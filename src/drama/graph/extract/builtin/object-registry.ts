import { stem } from "../../language/words.js";
import type { OutlineEntity } from "../outline.js";
import type { Phrase } from "./phrases.js";
import { joinTokens, type Token } from "./tokens.js";

const MAX_OBJECTS = 100;

/** Lists a caption's props (things) or scenes (places). "A red cup" and "the cup" are one, but "a blue cup" is another. */
export class ObjectRegistry {
  private readonly known: (OutlineEntity & { head: string; details: string[] })[] = [];

  constructor(private readonly idPrefix: string) {}

  labels(): OutlineEntity[] {
    return this.known.map(({ id, name }) => ({ id, name }));
  }

  resolve(tokens: readonly Token[], { start, end, head: noun }: Phrase): OutlineEntity | undefined {
    const words = tokens.slice(start, end).filter(({ tag }) => tag !== "DET" && tag !== "NUM");
    const head = stem(noun.word);
    const details = words.slice(0, -1).map(({ word }) => word);
    const found = this.known.findLast(
      (old) => old.head === head && (old.details.length === 0 || details.every((word) => old.details.includes(word))),
    );
    if (found || words.length === 0 || this.known.length >= MAX_OBJECTS) return found;
    const id = `${this.idPrefix}${this.known.length + 1}`;
    this.known.push({ id, name: joinTokens(words).toLowerCase(), head, details });
    return this.known.at(-1);
  }
}
