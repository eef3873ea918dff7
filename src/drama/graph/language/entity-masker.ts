import { memoized } from "../../../support/memo.js";
import type { Label } from "./labels.js";
import { isCharacterNoun } from "./people.js";
import { ARTICLES, HAN, LINKING_WORDS, stem, tokenize, wordSet } from "./words.js";

const PRONOUNS = wordSet("he she him");
const MASCULINE = new Map(Object.entries({ herself: "himself", 她: "他" }));
/** Before one of these, "her" is an object and not a possessive. */
const ENDS_PHRASE = wordSet(". , ; ! ? up down away back off out again");
const DETERMINERS = new Set([...ARTICLES, "his", "their", "its", "some"]);

interface Mention {
  stems: string[];
  isName: boolean;
  /** The entity's index, or -1 if these words fit several entities. */
  node: number;
}

/** An index of the phrases that may refer to some entities. */
class MentionIndex {
  /** Keyed by the first stem, with the longest phrase first. */
  private readonly known = new Map<string, Mention[]>();

  add(text: string, node: number, isName = false): void {
    if (text === "") return;
    const stems = mentionStems(text);
    const list = this.known.get(stems[0]) ?? [];
    const duplicate = list.find(
      (other) =>
        other.isName === isName &&
        other.stems.length === stems.length &&
        other.stems.every((word, at) => word === stems[at]),
    );
    if (duplicate) duplicate.node = duplicate.node === node ? node : -1;
    else list.push({ stems, isName, node });
    list.sort((a, b) => b.stems.length - a.stems.length);
    this.known.set(stems[0], list);
  }

  /** The mention that starts at `start`, if one does. */
  at(words: readonly string[], start: number, written = words[start]): { end: number; node: number } | undefined {
    const mentions = this.known.get(stem(words[start]));
    if (!mentions) return undefined;
    for (const { stems, isName, node } of mentions) {
      // "Will" is a name but "will" is not, and "guarding" does not mean the guard.
      const isVerbForm = stems.length === 1 && /(?:ing|ed)$/.test(words[start]) && words[start] !== stems[0];
      if (isVerbForm || (isName && /^\p{Ll}/u.test(written))) continue;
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
 * Replaces a graph's own characters, props and scenes in its sentences with pronouns, so that only the action is
 * embedded. Otherwise shared names make different actions look similar, and a reworded role makes equal ones differ.
 */
export class EntityMasker {
  private readonly characters = new MentionIndex();
  private readonly objects = new MentionIndex();

  constructor(entities: readonly { kind: string; text: string; label: Label }[]) {
    for (const [node, { kind, text, label }] of entities.entries()) {
      if (kind !== "character") {
        for (const words of new Set([label.description, label.head])) this.objects.add(words, node);
        continue;
      }
      const name = label.name?.text ?? "";
      const [outer, inner = ""] = text.split(/ ?[([【)\]】]/);
      const nameParts = HAN.test(name) ? [name.length > 2 ? name.slice(1) : "", ...name.split("·")] : name.split(" ");
      for (const part of new Set([name, ...nameParts])) this.characters.add(part, node, true);
      const head = isCharacterNoun(label.head) ? label.head : "";
      for (const role of new Set([text, outer, inner, label.description, head]))
        if (role !== name) this.characters.add(role, node);
    }
  }

  /**
   * In `sentence`, every character is "he". In `bare`, every prop and scene is also "it". `characters` gives the entity
   * index behind each "he", or -1 if that is unclear.
   */
  apply(text: string): { sentence: string; bare: string; characters: number[] } {
    const isChinese = HAN.test(text) && !/[a-z]{2} [a-z]{2}/.test(text);
    const characters: number[] = [];
    const words = this.maskCharacters(tokenize(text), isChinese, characters);
    const bare = this.maskObjects(words, isChinese);
    const sentence = joinWords(words);
    return { sentence, bare: bare.every((word, at) => word === words[at]) ? sentence : joinWords(bare), characters };
  }

  private maskCharacters(tokens: string[], isChinese: boolean, characters: number[]): string[] {
    const words = tokens.map((token) => token.toLowerCase());
    const kept: string[] = [];
    let seen = 0;
    for (let at = 0; at < words.length; ) {
      const isPronoun = PRONOUNS.has(words[at]);
      const mention = this.characters.at(words, at, tokens[at]);
      const end = mention?.end ?? at + Number(isPronoun);
      if (end === at) {
        kept.push(words[at] === "her" ? hisOrHim(words[at + 1]) : (MASCULINE.get(words[at]) ?? words[at]));
        at++;
        continue;
      }
      characters.push(mention?.node ?? -1);
      if (!isPronoun) dropDeterminer(kept, ARTICLES);
      const isPossessive = words[end] === "'s";
      kept.push(isChinese ? "他" : isPossessive ? "his" : seen++ === 0 ? "he" : "him");
      at = end + Number(isPossessive);
    }
    return kept;
  }

  private maskObjects(words: string[], isChinese: boolean): string[] {
    const kept: string[] = [];
    for (let at = 0; at < words.length; ) {
      const end = this.objects.at(words, at)?.end ?? at;
      // With no determiner, "phones" or "rings" may be the verb.
      const isObject =
        end > at &&
        (dropDeterminer(kept, DETERMINERS) || isChinese || !["he", "not", "to", "never"].includes(words[at - 1]));
      kept.push(isObject ? (isChinese ? "东西" : "it") : words[at]);
      at = isObject ? end : at + 1;
    }
    return kept;
  }
}

function hisOrHim(next = "."): string {
  return ENDS_PHRASE.has(next) || LINKING_WORDS.has(next) || ARTICLES.has(next) ? "him" : "his";
}

/** Removes a trailing "the", "a tall" or 一名 from `kept`, and returns whether there was one. */
function dropDeterminer(kept: string[], determiners: Set<string>): boolean {
  const [before, last] = [kept.at(-2) ?? "", kept.at(-1) ?? ""];
  let length = 0;
  if (determiners.has(last)) length = before === "the" ? 2 : 1;
  else if (determiners.has(before) && before !== "that" && /^[a-z]+$/.test(last)) length = 2;
  else if (/^[一那这]$/.test(before) && /[名位个只把张支辆件块]/.test(last)) length = 2;
  kept.length -= length;
  return length > 0;
}

function joinWords(words: string[]): string {
  return words.join(" ").replace(/ (?=[.,;:!?。-]|'s\b|\p{Script=Han})|(?<=[\p{Script=Han}-]) /gu, "");
}
