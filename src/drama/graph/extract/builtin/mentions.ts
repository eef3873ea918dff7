import { isDescribingWord } from "../../language/people.js";
import { ARTICLES, LINKING_WORDS, stem } from "../../language/words.js";
import type { Clause } from "./clauses.js";
import { TITLE } from "./mark-names.js";
import { isPerson, type Phrase, phraseAt } from "./phrases.js";
import { joinTokens, type Token } from "./tokens.js";
import {
  ANIMATE_VERBS,
  BODY_PARTS,
  CLOTHES,
  hasNoun,
  INANIMATE,
  isAnimateNoun,
  isPlural,
  PLACES,
  POSSESSIVES,
} from "./vocabulary.js";

/** One reference to a character by a name, a description or both. */
export interface Mention {
  name: string;
  /** The description as a label would give it, such as "man in a red hat". */
  role: string;
  /** `head` is the role's main noun, such as "man", and `details` are the stems of its other words. */
  head: string;
  details: string[];
  /** "A man" is probably a new character, "another man" certainly is, and "the man" is probably a known one. */
  article: "a" | "another" | "the";
  isMany: boolean;
  /** The index of the token after the mention. */
  end: number;
}

const MAX_WORDS = 9;
const AGENT_NOUN = /.{3}(?:ist|ian|[^w]er|or|ee|ess)s?$/;
const FILLERS = /^(?:wearing|dressed|clad|this|that|these|those|same|both|male|female|his|her|their|its|'s|,)$/;

const isDetail = (word: string): boolean => !ARTICLES.has(word) && !LINKING_WORDS.has(word) && !FILLERS.test(word);
const detailsOf = (tokens: readonly Token[], head?: Token): string[] =>
  tokens.filter((token) => token !== head && isDetail(token.word)).flatMap(({ word }) => word.split("-").map(stem));
const keyOf = (tokens: readonly Token[]): string =>
  tokens
    .filter(({ word }) => !ARTICLES.has(word))
    .map(({ word }) => word)
    .join(" ");

/** Finds mentions of characters. It first learns from the caption's subjects which nouns are animate. */
export class MentionReader {
  private readonly animateNouns = new Set<string>();
  private readonly descriptions = new Set<string>();

  constructor(clauses: readonly Clause[]) {
    for (const { subjects, predicate } of clauses)
      for (const subject of subjects) {
        const phrase = phraseAt(subject, 0);
        if (!phrase || !predicate) continue;
        const { word } = phrase.head;
        const ownsBody =
          /^(?:his|her|its)$/.test(predicate.rest[0]?.word ?? "") && hasNoun(BODY_PARTS, predicate.rest[1]?.word ?? "");
        const acts = !predicate.isPassive && (ANIMATE_VERBS.has(predicate.verb.lemma) || ownsBody);
        const isThing =
          [BODY_PARTS, CLOTHES, PLACES, INANIMATE].some((nouns) => hasNoun(nouns, word)) ||
          subject[phrase.end]?.word === "'s";
        const isAnimate = !isThing && (acts || (AGENT_NOUN.test(word) && !predicate.isPassive));
        if (isAnimate || subject.some(({ appositive }) => appositive)) this.animateNouns.add(word);
        this.descriptions.add(keyOf(subject.slice(0, MAX_WORDS + 1)));
      }
  }

  /** Reads the mention at `phrase`, if it is a character. Words after the noun are included only if they describe it. */
  read(tokens: readonly Token[], phrase: Phrase, isSubject: boolean): Mention | undefined {
    const { start, head } = phrase;
    const end = head.tag === "PROPN" ? phrase.end : this.findEnd(tokens, phrase, isSubject);
    const appositive = tokens[end - 1].appositive ?? [];
    const isBarePronoun = /^(?:one|other|others|another)$/.test(head.word);
    const isAnimate = isPerson(head) || appositive.length > 0 || this.animateNouns.has(head.word);
    if (isBarePronoun ? !isSubject && end === phrase.end && tokens[start].word !== "the" : !isAnimate) return undefined;
    if (tokens[start].word === "no") return undefined;
    const words = tokens.slice(start, end);
    const isNamePart = ({ tag, word }: Token): boolean => tag === "PROPN" || TITLE.test(word);
    if (head.tag !== "PROPN") return toMention(words, head, joinTokens(appositive), end);
    const name = words.filter(isNamePart);
    const before = words.filter((token) => !isNamePart(token));
    const role = appositive.length > 0 ? appositive : before.some(({ word }) => isAnimateNoun(word)) ? before : [];
    return toMention(role, role.find(({ word }) => isAnimateNoun(word)) ?? role.at(-1), joinTokens(name), end);
  }

  private findEnd(tokens: readonly Token[], { start, end, head }: Phrase, isSubject: boolean): number {
    if (head.appositive || tokens[end]?.word === "'s") return end;
    const limit = Math.min(tokens.length, start + MAX_WORDS + 1);
    for (let at = end; at < limit && !isPerson(tokens[at]); at++)
      if (tokens[at].appositive && (isSubject || isPerson(head))) return at + 1;
    for (let at = limit; at > end; at--) {
      const isWhole = at === tokens.length || !isSubject || tokens[at].word === "'s";
      const isBoundary = isWhole && !hasNoun(CLOTHES, tokens[at]?.word ?? "") && !ARTICLES.has(tokens[at - 1].word);
      if (isBoundary && this.descriptions.has(keyOf(tokens.slice(start, at)))) return at;
    }
    const link = end + Number(/^(?:dressed|clad)$/.test(tokens[end]?.word ?? ""));
    if (!/^(?:in|with|wearing|on)$/.test(tokens[link]?.word ?? "")) return end;
    const worn = phraseAt(tokens, link + 1);
    if (worn && (hasNoun(CLOTHES, worn.head.word) || /^(?:left|right)$/.test(worn.head.word))) return worn.end;
    return tokens[link].word === "in" && isDescribingWord(tokens[link + 1]?.word ?? "") ? link + 2 : end;
  }
}

function toMention(words: readonly Token[], head: Token | undefined, name: string, end: number): Mention {
  const first = words[0]?.word ?? "";
  const isOneOf = words[1]?.word === "of" && /^(?:one|each)$/.test(first);
  const hasArticle =
    (words[0]?.tag === "DET" || POSSESSIVES.has(first) || first === "one") && words[0] !== head && !isOneOf;
  const kept = words.slice(hasArticle ? 1 : 0);
  const isAnother = first === "another";
  const startsWithCommonWord = kept[0] && kept[0].tag !== "PROPN" && /\p{Ll}/u.test(kept[0].text);
  const text = joinTokens(startsWithCommonWord ? kept.with(0, { ...kept[0], text: kept[0].word }) : kept);
  const isDefinite =
    /^(?:the|this|that|these|those|both)$/.test(first) ||
    POSSESSIVES.has(first) ||
    (words[0] === head && first !== "someone" && !isPlural(first));
  return {
    name,
    role: isAnother ? `other ${head === words[0] ? "person" : text}` : text,
    head: head?.word ?? "",
    details: [...(isAnother ? ["other"] : []), ...detailsOf(kept, head)],
    article: isAnother ? "another" : isDefinite ? "the" : "a",
    isMany: name === "" && !isOneOf && isPlural(head?.word ?? ""),
    end,
  };
}
