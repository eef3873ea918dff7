import type { OutlineEntity } from "../outline.js";
import { Cast } from "./character-registry.js";
import type { Character } from "./coreference.js";
import type { MentionReader } from "./mentions.js";
import { Things } from "./object-registry.js";
import { type Phrase, phraseAt } from "./phrases.js";
import { isObject } from "./positions.js";
import { type Token, textOf } from "./tokens.js";
import { ABSTRACT_NOUNS, BODY_PARTS, hasNoun, PLACES } from "./vocabulary.js";

/** A stretch of a clause, retold in the words of the labels. */
export interface Retold {
  words: string[];
  characters: Character[];
  props: OutlineEntity[];
  scenes: OutlineEntity[];
}

/** For how many stretches "it" may still mean a prop. */
const PROP_MEMORY = 4;
const GROUP = /^(?:the |all )?(?:two|three|both|pair|all|each)(?: of them|$)/;

export const spokenName = ({ name, role }: Character): string =>
  name || (/^(?:some(?:one|body)|one of|\p{Lu}\p{Ll}.*'s )/u.test(role) ? role : `the ${role}`);

/** Finds who and what each stretch of a clause speaks of. */
export class Participants {
  readonly cast = new Cast();
  readonly props = new Things("p");
  readonly scenes = new Things("s");
  /** What "it" or "them" would mean. */
  private lastProp: OutlineEntity | undefined;
  private lastPropAt = 0;
  private stretches = 0;

  /** A "who" reads its phrase again, and must not make a second character of it. */
  private readonly meanings = new Map<Token, Character[]>();

  constructor(private readonly mentions: MentionReader) {}

  /** `taken` are the clause's other characters. Only the first thing in a stretch can be a prop. */
  retell(tokens: readonly Token[], taken: readonly Character[], isSubject: boolean): Retold {
    const told: Retold = { words: [], characters: [], props: [], scenes: [] };
    if (tokens.length > 0) this.stretches++;
    for (let at = 0; at < tokens.length; ) {
      const isOpening = isSubject && at === 0;
      const phrase = phraseAt(tokens, at);
      const end =
        this.readPronoun(tokens, at, told, taken, isOpening) ??
        (phrase &&
          (this.readCharacter(tokens, phrase, told, taken, isOpening) ?? this.readThing(tokens, phrase, told, taken)));
      if (end === undefined) told.words.push(tokens[at].text);
      at = end ?? at + 1;
    }
    return told;
  }

  /** The known characters that a stretch names outright. A pronoun that is its subject means none of them. */
  namedIn(tokens: readonly Token[]): Character[] {
    const named: Character[] = [];
    for (let at = 0; at < tokens.length; at++) {
      const phrase = phraseAt(tokens, at);
      const mention = phrase && this.mentions.read(tokens, phrase, false);
      if (mention) named.push(...this.cast.labelled(mention));
      at = (mention?.end ?? phrase?.end ?? at + 1) - 1;
    }
    return named;
  }

  private readPronoun(
    tokens: readonly Token[],
    at: number,
    told: Retold,
    taken: readonly Character[],
    isSubject: boolean,
  ): number | undefined {
    const group = /^(?:the|all|both|two|three|each)$/.test(tokens[at].word)
      ? GROUP.exec(textOf(tokens.slice(at, at + 4)).toLowerCase())?.[0]
      : undefined;
    const { word, tag } = group ? { word: group.includes("three") ? "three" : "two", tag: "PRON" } : tokens[at];
    const isPersonal =
      group !== undefined || /^(?:him|her|them|it)$/.test(word) || (isSubject && /^(?:he|she|they)$/.test(word));
    if (!isPersonal || tag === "PROPN" || (word === "her" && tag === "DET")) return undefined;
    const prop = this.stretches - this.lastPropAt < PROP_MEMORY ? this.lastProp : undefined;
    const isProp =
      prop &&
      (word === "it" ? this.cast.pronoun(word, taken).length === 0 : word === "them" && prop.name.endsWith("s"));
    if (isProp) {
      if (!isObject(tokens, at)) return undefined;
      told.props.push(prop);
      this.lastPropAt = this.stretches;
      told.words.push(`the ${prop.name}`);
      return at + 1;
    }
    // In "the door behind him", he is the subject himself.
    if (
      taken.length > 0 &&
      /^(?:behind|of|beside|around|before|with|near|above|below)$/.test(tokens[at - 1]?.word ?? "") &&
      taken.some((one) => this.cast.fits(one, word))
    )
      return undefined;
    const found = this.cast.pronoun(word, taken);
    if (found.length === 0) return undefined;
    told.characters.push(...found);
    told.words.push(found.map(spokenName).join(" and "));
    return at + (group?.split(" ").length ?? 1);
  }

  private readCharacter(
    tokens: readonly Token[],
    phrase: Phrase,
    told: Retold,
    taken: readonly Character[],
    isSubject: boolean,
  ): number | undefined {
    if (
      /^(?:each|one)$/.test(tokens[phrase.start].word) &&
      /^(?:other|another)$/.test(tokens[phrase.start + 1]?.word ?? "")
    )
      return undefined;
    const mention = this.mentions.read(tokens, phrase, isSubject);
    if (!mention) return undefined;
    // "Mara's mother" is the mother, and Mara takes no part.
    const owned = tokens[mention.end]?.word === "'s" ? phraseAt(tokens, mention.end + 1) : undefined;
    const kin = owned && this.mentions.read(tokens, owned, false);
    const owner = mention.name || mention.role;
    const whole = kin
      ? { ...kin, role: `${owner}'s ${kin.role}`, details: [...kin.details, owner], article: "the" as const }
      : mention;
    const found =
      this.meanings.get(phrase.head) ??
      this.cast.resolve(
        whole,
        taken.filter(({ role }) => !owned || role !== whole.role),
      );
    this.meanings.set(phrase.head, found);
    if (found.length === 0) return undefined;
    told.characters.push(...found);
    told.words.push(found.map(spokenName).join(" and "));
    return whole.end;
  }

  private readThing(tokens: readonly Token[], phrase: Phrase, told: Retold, taken: readonly Character[]): number {
    const { start, end, head } = phrase;
    const first = tokens[start].word;
    told.words.push(...tokens.slice(start, end).map(({ text }) => text));
    if (hasNoun(BODY_PARTS, head.word)) {
      // "He grabs her arm" is done to her.
      if (/^(?:his|her)$/.test(first) && !taken.some((one) => this.cast.fits(one, first)) && this.cast.knows(first))
        told.characters.push(...this.cast.pronoun(first, taken));
    } else if (PLACES.has(head.word)) {
      const scene =
        /^(?:in|inside|at|into|on|through|along|across|down)?$/.test(tokens[start - 1]?.word ?? "") &&
        this.scenes.resolve(tokens, phrase);
      if (scene) told.scenes.push(scene);
    } else if (
      told.props.length === 0 &&
      head.tag === "NOUN" &&
      isObject(tokens, start) &&
      !hasNoun(ABSTRACT_NOUNS, head.word)
    ) {
      const prop = this.props.resolve(tokens, phrase);
      if (prop) told.props.push(prop);
      [this.lastProp, this.lastPropAt] = [prop, this.stretches];
    }
    return end;
  }
}
