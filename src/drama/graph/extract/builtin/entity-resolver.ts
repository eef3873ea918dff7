import type { OutlineEntity } from "../outline.js";
import { CharacterRegistry } from "./character-registry.js";
import type { Character } from "./coreference.js";
import type { MentionReader } from "./mentions.js";
import { ObjectRegistry } from "./object-registry.js";
import { isObject, type Phrase, phraseAt } from "./phrases.js";
import { joinTokens, type Token } from "./tokens.js";
import { ABSTRACT_NOUNS, BODY_PARTS, hasNoun, PLACES } from "./vocabulary.js";

/** A span of a clause: its words, with mentions and pronouns replaced by labels, and the entities that it refers to. */
export interface ResolvedSpan {
  words: string[];
  characters: Character[];
  props: OutlineEntity[];
  scenes: OutlineEntity[];
}

/** The state of reading one span. */
interface Reading {
  tokens: readonly Token[];
  /** The clause's other characters, which the span cannot refer to. */
  taken: readonly Character[];
  span: ResolvedSpan;
}

/** For how many spans after a prop's mention "it" may still mean that prop. */
const PROP_MEMORY = 4;
const GROUP = /^(?:the |all )?(?:two|three|both|pair|all|each)(?: of them|$)/;

export const referringName = ({ name, role }: Character): string =>
  name || (/^(?:some(?:one|body)|one of|\p{Lu}\p{Ll}.*'s )/u.test(role) ? role : `the ${role}`);

/** Resolves the noun phrases and pronouns of a video's caption to characters, props (objects) and scenes (places). */
export class EntityResolver {
  readonly cast = new CharacterRegistry();
  readonly props = new ObjectRegistry("p");
  readonly scenes = new ObjectRegistry("s");
  /** The prop that "it" or "them" would mean. */
  private lastProp: OutlineEntity | undefined;
  private lastPropAt = 0;
  private spanCount = 0;

  /** Caches each resolved phrase, since a relative clause reads it again and must not create a second character. */
  private readonly resolved = new Map<Token, Character[]>();

  constructor(private readonly mentions: MentionReader) {}

  /** Only a span's first object can be a prop. `taken` is the clause's other characters, which the span cannot mean. */
  resolveSpan(tokens: readonly Token[], taken: readonly Character[], isSubject: boolean): ResolvedSpan {
    const span: ResolvedSpan = { words: [], characters: [], props: [], scenes: [] };
    const reading = { tokens, taken, span };
    if (tokens.length > 0) this.spanCount++;
    for (let at = 0; at < tokens.length; ) {
      const isOpening = isSubject && at === 0;
      const phrase = phraseAt(tokens, at);
      const end =
        this.readPronoun(reading, at, isOpening) ??
        (phrase && (this.readCharacter(reading, phrase, isOpening) ?? this.readObject(reading, phrase)));
      if (end === undefined) span.words.push(tokens[at].text);
      at = end ?? at + 1;
    }
    return span;
  }

  /** The known characters that a span names directly. A pronoun that is the clause's subject cannot mean any of them. */
  namedIn(tokens: readonly Token[]): Character[] {
    const named: Character[] = [];
    for (let at = 0; at < tokens.length; at++) {
      const phrase = phraseAt(tokens, at);
      const mention = phrase && this.mentions.read(tokens, phrase, false);
      if (mention) named.push(...this.cast.findByLabel(mention));
      at = (mention?.end ?? phrase?.end ?? at + 1) - 1;
    }
    return named;
  }

  /** Like the other `read…` methods, this adds to `span` and returns the index after the tokens that it consumed. */
  private readPronoun({ tokens, taken, span }: Reading, at: number, isSubject: boolean): number | undefined {
    const group = /^(?:the|all|both|two|three|each)$/.test(tokens[at].word)
      ? GROUP.exec(joinTokens(tokens.slice(at, at + 4)).toLowerCase())?.[0]
      : undefined;
    const { word, tag } = group ? { word: group.includes("three") ? "three" : "two", tag: "PRON" } : tokens[at];
    const isPersonal =
      group !== undefined || /^(?:him|her|them|it)$/.test(word) || (isSubject && /^(?:he|she|they)$/.test(word));
    if (!isPersonal || tag === "PROPN" || (word === "her" && tag === "DET")) return undefined;
    const prop = this.spanCount - this.lastPropAt < PROP_MEMORY ? this.lastProp : undefined;
    const isProp =
      prop &&
      (word === "it" ? this.cast.resolvePronoun(word, taken).length === 0 : word === "them" && prop.name.endsWith("s"));
    if (isProp) {
      if (!isObject(tokens, at)) return undefined;
      span.props.push(prop);
      this.lastPropAt = this.spanCount;
      span.words.push(`the ${prop.name}`);
      return at + 1;
    }
    // In "he shuts the door behind him", "him" is the subject and not another character.
    const isAfterPlace = /^(?:behind|of|beside|around|before|with|near|above|below)$/.test(tokens[at - 1]?.word ?? "");
    if (isAfterPlace && taken.some((character) => this.cast.fits(character, word))) return undefined;
    const found = this.cast.resolvePronoun(word, taken);
    if (found.length === 0) return undefined;
    span.characters.push(...found);
    span.words.push(found.map(referringName).join(" and "));
    return at + (group?.split(" ").length ?? 1);
  }

  private readCharacter({ tokens, taken, span }: Reading, phrase: Phrase, isSubject: boolean): number | undefined {
    const [first, second] = [tokens[phrase.start].word, tokens[phrase.start + 1]?.word ?? ""];
    if (/^(?:each|one)$/.test(first) && /^(?:other|another)$/.test(second)) return undefined;
    const mention = this.mentions.read(tokens, phrase, isSubject);
    if (!mention) return undefined;
    // "Mara's mother" refers only to the mother.
    const owned = tokens[mention.end]?.word === "'s" ? phraseAt(tokens, mention.end + 1) : undefined;
    const kin = owned && this.mentions.read(tokens, owned, false);
    const owner = mention.name || mention.role;
    const whole = kin
      ? { ...kin, role: `${owner}'s ${kin.role}`, details: [...kin.details, owner], article: "the" as const }
      : mention;
    const excluded = taken.filter(({ role }) => !owned || role !== whole.role);
    const found = this.resolved.get(phrase.head) ?? this.cast.resolve(whole, excluded);
    this.resolved.set(phrase.head, found);
    if (found.length === 0) return undefined;
    span.characters.push(...found);
    span.words.push(found.map(referringName).join(" and "));
    return whole.end;
  }

  private readObject({ tokens, taken, span }: Reading, phrase: Phrase): number {
    const { start, end, head } = phrase;
    const first = tokens[start].word;
    span.words.push(...tokens.slice(start, end).map(({ text }) => text));
    if (hasNoun(BODY_PARTS, head.word)) {
      // In "he grabs her arm", she is the target.
      const hasOtherOwner = /^(?:his|her)$/.test(first) && !taken.some((character) => this.cast.fits(character, first));
      if (hasOtherOwner && this.cast.knows(first)) span.characters.push(...this.cast.resolvePronoun(first, taken));
    } else if (PLACES.has(head.word)) {
      const scene =
        /^(?:in|inside|at|into|on|through|along|across|down)?$/.test(tokens[start - 1]?.word ?? "") &&
        this.scenes.resolve(tokens, phrase);
      if (scene) span.scenes.push(scene);
    } else if (
      span.props.length === 0 &&
      head.tag === "NOUN" &&
      isObject(tokens, start) &&
      !hasNoun(ABSTRACT_NOUNS, head.word)
    ) {
      const prop = this.props.resolve(tokens, phrase);
      if (prop) span.props.push(prop);
      [this.lastProp, this.lastPropAt] = [prop, this.spanCount];
    }
    return end;
  }
}
