import type { Label } from "./labels.js";
import { isCastNoun } from "./people.js";
import { ARTICLES, HAN, LINKING_WORDS, stem, tokenize, wordSet } from "./words.js";

const PRONOUNS = wordSet("he she him");
const MASCULINE = new Map(Object.entries({ herself: "himself", 她: "他" }));
const ENDS_PHRASE = wordSet(". , ; ! ? up down away back off out again");
const DETERMINERS = new Set([...ARTICLES, "his", "their", "its", "some"]);

interface Mention {
  stems: string[];
  isName: boolean;
}

/** The ways in which sentences may speak of some nodes. */
class Mentions {
  /** By first stem, longest first. */
  private readonly known = new Map<string, Mention[]>();

  add(text: string, isName = false): void {
    const words = tokenize(text.toLowerCase()).filter((word, at) => at === 0 || !ARTICLES.has(word));
    if (words.length === 0) return;
    const mention = { stems: words.map(stem), isName };
    const list = [...(this.known.get(mention.stems[0]) ?? []), mention];
    this.known.set(
      mention.stems[0],
      list.sort((a, b) => b.stems.length - a.stems.length),
    );
  }

  /** Where a mention that starts at `start` ends; `start` if none does. */
  endOf(words: readonly string[], start: number, isCapitalised = false): number {
    for (const { stems, isName } of this.known.get(stem(words[start])) ?? []) {
      // "Will" is a name, and "will" is not. Nor is "guarding" the guard.
      if (
        (isName && !isCapitalised) ||
        (stems.length === 1 && /(?:ing|ed)$/.test(words[start]) && words[start] !== stems[0])
      )
        continue;
      let at = start;
      const matches = stems.every((wanted) => {
        if (at > start && ARTICLES.has(words[at])) at++;
        return at < words.length && stem(words[at++]) === wanted;
      });
      if (matches) return at;
    }
    return start;
  }
}

/**
 * Takes a graph's own characters and things out of its sentences, leaving the action. Left in, the names that two
 * sentences share make any actions look alike, and a reworded role makes one action look like another.
 */
export class Mask {
  private readonly cast = new Mentions();
  private readonly things = new Mentions();

  constructor(entities: readonly { kind: string; text: string; label: Label }[]) {
    for (const { kind, text, label } of entities) {
      if (kind !== "character") {
        for (const words of new Set([label.description, label.head])) this.things.add(words);
        continue;
      }
      const name = label.name?.text ?? "";
      const [outer, inner = ""] = text.split(/ ?[([【)\]】]/);
      const nameParts = HAN.test(name) ? [name.length > 2 ? name.slice(1) : "", ...name.split("·")] : name.split(" ");
      for (const part of new Set([name, ...nameParts])) this.cast.add(part, true);
      for (const role of new Set([text, outer, inner, label.description, isCastNoun(label.head) ? label.head : ""]))
        if (role !== name) this.cast.add(role);
    }
  }

  /** `sentence` has every character as "he". `bare` also has every prop and scene as "it". */
  apply(text: string): { sentence: string; bare: string } {
    const isChinese = HAN.test(text) && !/[a-z]{2} [a-z]{2}/.test(text);
    const words = this.withoutCast(tokenize(text), isChinese);
    return { sentence: joined(words), bare: joined(this.withoutThings(words, isChinese)) };
  }

  private withoutCast(tokens: string[], isChinese: boolean): string[] {
    const words = tokens.map((token) => token.toLowerCase());
    const kept: string[] = [];
    let seen = 0;
    for (let at = 0; at < words.length; ) {
      const isPronoun = PRONOUNS.has(words[at]);
      const end = Math.max(
        this.cast.endOf(words, at, tokens[at] !== words[at] || isChinese || HAN.test(words[at])),
        at + Number(isPronoun),
      );
      if (end === at) {
        kept.push(words[at] === "her" ? hisOrHim(words[at + 1]) : (MASCULINE.get(words[at]) ?? words[at]));
        at++;
        continue;
      }
      if (!isPronoun) dropLeadIn(kept, ARTICLES);
      const owns = words[end] === "'s";
      kept.push(isChinese ? "他" : owns ? "his" : seen++ === 0 ? "he" : "him");
      at = end + Number(owns);
    }
    return kept;
  }

  private withoutThings(words: string[], isChinese: boolean): string[] {
    const kept: string[] = [];
    for (let at = 0; at < words.length; ) {
      const end = this.things.endOf(words, at);
      // With no determiner, "phones" or "rings" may be the verb.
      const isThing =
        end > at &&
        (dropLeadIn(kept, DETERMINERS) || isChinese || !["he", "not", "to", "never"].includes(words[at - 1]));
      kept.push(isThing ? (isChinese ? "东西" : "it") : words[at]);
      at = isThing ? end : at + 1;
    }
    return kept;
  }
}

function hisOrHim(next = "."): string {
  return ENDS_PHRASE.has(next) || LINKING_WORDS.has(next) || ARTICLES.has(next) ? "him" : "his";
}

/** Takes "the", "a tall" or 一名 off the end, and says whether there was one. */
function dropLeadIn(kept: string[], determiners: Set<string>): boolean {
  const [before, last] = [kept.at(-2) ?? "", kept.at(-1) ?? ""];
  let length = 0;
  if (determiners.has(last)) length = before === "the" ? 2 : 1;
  else if (determiners.has(before) && before !== "that" && /^[a-z]+$/.test(last)) length = 2;
  else if (/^[一那这]$/.test(before) && /[名位个只把张支辆件块]/.test(last)) length = 2;
  kept.length -= length;
  return length > 0;
}

function joined(words: string[]): string {
  return words.join(" ").replace(/ (?=[.,;:!?。-]|'s\b|\p{Script=Han})|(?<=[\p{Script=Han}-]) /gu, "");
}
