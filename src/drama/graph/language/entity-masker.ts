import { memoized } from "../../../support/memo.js";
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
  /** The node's place, or -1 where these words fit several. */
  node: number;
}

/** The ways in which sentences may speak of some nodes. */
class Mentions {
  /** By first stem, longest first. */
  private readonly known = new Map<string, Mention[]>();

  add(text: string, node: number, isName = false): void {
    if (text === "") return;
    const stems = mentionStems(text);
    const list = this.known.get(stems[0]) ?? [];
    const twin = list.find(
      (other) =>
        other.isName === isName &&
        other.stems.length === stems.length &&
        other.stems.every((word, at) => word === stems[at]),
    );
    if (twin) twin.node = twin.node === node ? node : -1;
    else list.push({ stems, isName, node });
    this.known.set(
      stems[0],
      list.sort((a, b) => b.stems.length - a.stems.length),
    );
  }

  /** The mention that starts at `start`, if one does. */
  at(words: readonly string[], start: number, written = words[start]): { end: number; node: number } | undefined {
    const mentions = this.known.get(stem(words[start]));
    if (!mentions) return undefined;
    for (const { stems, isName, node } of mentions) {
      // "Will" is a name, and "will" is not. Nor is "guarding" the guard.
      if (
        (isName && /^\p{Ll}/u.test(written)) ||
        (stems.length === 1 && /(?:ing|ed)$/.test(words[start]) && words[start] !== stems[0])
      )
        continue;
      let end = start;
      const matches = stems.every((wanted) => {
        if (end > start && ARTICLES.has(words[end])) end++;
        return end < words.length && stem(words[end++]) === wanted;
      });
      if (matches) return { end, node };
    }
    return undefined;
  }
}

const mentionStems = memoized((text) =>
  tokenize(text.toLowerCase())
    .filter((word, at) => at === 0 || !ARTICLES.has(word))
    .map(stem),
);

/**
 * Takes a graph's own characters and things out of its sentences, leaving the action. Left in, the names that two
 * sentences share make any actions look alike, and a reworded role makes one action look like another.
 */
export class Mask {
  private readonly cast = new Mentions();
  private readonly things = new Mentions();

  constructor(entities: readonly { kind: string; text: string; label: Label }[]) {
    for (const [node, { kind, text, label }] of entities.entries()) {
      if (kind !== "character") {
        for (const words of new Set([label.description, label.head])) this.things.add(words, node);
        continue;
      }
      const name = label.name?.text ?? "";
      const [outer, inner = ""] = text.split(/ ?[([【)\]】]/);
      const nameParts = HAN.test(name) ? [name.length > 2 ? name.slice(1) : "", ...name.split("·")] : name.split(" ");
      for (const part of new Set([name, ...nameParts])) this.cast.add(part, node, true);
      for (const role of new Set([text, outer, inner, label.description, isCastNoun(label.head) ? label.head : ""]))
        if (role !== name) this.cast.add(role, node);
    }
  }

  /**
   * `sentence` has every character as "he", and `bare` also has every prop and scene as "it". `cast` says whom each
   * "he" stands for, by place, or -1 where that is not clear.
   */
  apply(text: string): { sentence: string; bare: string; cast: number[] } {
    const isChinese = HAN.test(text) && !/[a-z]{2} [a-z]{2}/.test(text);
    const cast: number[] = [];
    const words = this.withoutCast(tokenize(text), isChinese, cast);
    const bare = this.withoutThings(words, isChinese);
    const sentence = joined(words);
    return { sentence, bare: bare.every((word, at) => word === words[at]) ? sentence : joined(bare), cast };
  }

  private withoutCast(tokens: string[], isChinese: boolean, cast: number[]): string[] {
    const words = tokens.map((token) => token.toLowerCase());
    const kept: string[] = [];
    let seen = 0;
    for (let at = 0; at < words.length; ) {
      const isPronoun = PRONOUNS.has(words[at]);
      const mention = this.cast.at(words, at, tokens[at]);
      const end = mention?.end ?? at + Number(isPronoun);
      if (end === at) {
        kept.push(words[at] === "her" ? hisOrHim(words[at + 1]) : (MASCULINE.get(words[at]) ?? words[at]));
        at++;
        continue;
      }
      cast.push(mention?.node ?? -1);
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
      const end = this.things.at(words, at)?.end ?? at;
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
