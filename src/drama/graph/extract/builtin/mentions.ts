import { isDescribingWord } from "../../language/people.js";
import { ARTICLES, LINKING_WORDS, stem } from "../../language/words.js";
import type { Clause } from "./clauses.js";
import { TITLE } from "./mark-names.js";
import { isSomeone, type Phrase, phraseAt } from "./phrases.js";
import { type Token, textOf } from "./tokens.js";
import {
  ANIMATE_VERBS,
  BODY_PARTS,
  CLOTHES,
  hasNoun,
  isBeing,
  isPlural,
  LIFELESS,
  PLACES,
  POSSESSIVES,
} from "./vocabulary.js";

/** One reference to a character by a name, a description or both. */
export interface Mention {
  name: string;
  /** As a label has it: "man in a red hat". */
  role: string;
  head: string;
  /** Stems of the role's other words. */
  details: string[];
  /** "A man" is new, and "another man" certainly is. */
  article: "a" | "another" | "the";
  isMany: boolean;
  end: number;
}

const MOST_WORDS = 9;
const DOER_NOUN = /.{3}(?:ist|ian|[^w]er|or|ee|ess)s?$/;
const FILLERS = /^(?:wearing|dressed|clad|this|that|these|those|same|both|male|female|his|her|their|its|'s|,)$/;

const detailsOf = (tokens: readonly Token[], head?: Token): string[] =>
  tokens
    .filter(
      (token) =>
        token !== head && !ARTICLES.has(token.word) && !LINKING_WORDS.has(token.word) && !FILLERS.test(token.word),
    )
    .flatMap(({ word }) => word.split("-").map(stem));
const keyOf = (tokens: readonly Token[]): string =>
  tokens
    .filter(({ word }) => !ARTICLES.has(word))
    .map(({ word }) => word)
    .join(" ");

/** Finds characters in a caption. Its subjects show which nouns are alive, and where a description ends. */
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
          [BODY_PARTS, CLOTHES, PLACES, LIFELESS].some((nouns) => hasNoun(nouns, word)) ||
          subject[phrase.end]?.word === "'s";
        if (
          subject.some(({ aside }) => aside) ||
          (!isThing && (acts || (DOER_NOUN.test(word) && !predicate.isPassive)))
        )
          this.animateNouns.add(word);
        this.descriptions.add(keyOf(subject.slice(0, MOST_WORDS + 1)));
      }
  }

  /** A subject's description runs to its end. Elsewhere it takes only what is known to belong to it. */
  read(tokens: readonly Token[], phrase: Phrase, isSubject: boolean): Mention | undefined {
    const { start, head } = phrase;
    const end = head.tag === "PROPN" ? phrase.end : this.endOf(tokens, phrase, isSubject);
    const aside = tokens[end - 1].aside ?? [];
    const isBarePronoun = /^(?:one|other|others|another)$/.test(head.word);
    const isAlive = isSomeone(head) || aside.length > 0 || this.animateNouns.has(head.word);
    if (isBarePronoun ? !isSubject && end === phrase.end && tokens[start].word !== "the" : !isAlive) return undefined;
    if (tokens[start].word === "no") return undefined;
    const words = tokens.slice(start, end);
    const isNamePart = ({ tag, word }: Token): boolean => tag === "PROPN" || TITLE.test(word);
    if (head.tag !== "PROPN") return mentionOf(words, head, textOf(aside), end);
    const name = words.filter(isNamePart);
    const before = words.filter((token) => !isNamePart(token));
    const role = aside.length > 0 ? aside : before.some(({ word }) => isBeing(word)) ? before : [];
    return mentionOf(role, role.find(({ word }) => isBeing(word)) ?? role.at(-1), textOf(name), end);
  }

  private endOf(tokens: readonly Token[], { start, end, head }: Phrase, isSubject: boolean): number {
    if (head.aside || tokens[end]?.word === "'s") return end;
    const limit = Math.min(tokens.length, start + MOST_WORDS + 1);
    for (let at = end; at < limit && !isSomeone(tokens[at]); at++)
      if (tokens[at].aside && (isSubject || isSomeone(head))) return at + 1;
    for (let at = limit; at > end; at--) {
      const isWhole = at === tokens.length || !isSubject || tokens[at].word === "'s";
      if (
        isWhole &&
        !hasNoun(CLOTHES, tokens[at]?.word ?? "") &&
        !ARTICLES.has(tokens[at - 1].word) &&
        this.descriptions.has(keyOf(tokens.slice(start, at)))
      )
        return at;
    }
    const link = end + Number(/^(?:dressed|clad)$/.test(tokens[end]?.word ?? ""));
    if (!/^(?:in|with|wearing|on)$/.test(tokens[link]?.word ?? "")) return end;
    const worn = phraseAt(tokens, link + 1);
    if (worn && (hasNoun(CLOTHES, worn.head.word) || /^(?:left|right)$/.test(worn.head.word))) return worn.end;
    return tokens[link].word === "in" && isDescribingWord(tokens[link + 1]?.word ?? "") ? link + 2 : end;
  }
}

function mentionOf(words: readonly Token[], head: Token | undefined, name: string, end: number): Mention {
  const first = words[0]?.word ?? "";
  const isOneOf = words[1]?.word === "of" && /^(?:one|each)$/.test(first);
  const hasArticle =
    (words[0]?.tag === "DET" || POSSESSIVES.has(first) || first === "one") && words[0] !== head && !isOneOf;
  const kept = words.slice(hasArticle ? 1 : 0);
  const isAnother = first === "another";
  const text = textOf(
    kept.map((token, at) =>
      at === 0 && token.tag !== "PROPN" && /\p{Ll}/u.test(token.text) ? { ...token, text: token.word } : token,
    ),
  );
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
