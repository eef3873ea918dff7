import type { OutlineEvent } from "../outline.js";
import type { Clause } from "./clauses.js";
import type { Character } from "./coreference.js";
import { type Participants, type Retold, spokenName } from "./entity-resolver.js";
import { phraseAt } from "./phrases.js";
import { conjugate, type Predicate } from "./predicates.js";
import { type Token, tokenOf } from "./tokens.js";
import { APPEARANCE_VERBS, BE, HOLDING_VERBS, isPlural, PARTICLES } from "./vocabulary.js";

interface Subject extends Retold {
  isMany: boolean;
}

const MOST_SENTENCE_CHARS = 400;
const MOST_IN_A_ROLE = 6;

const idsOf = (list: readonly { id: string }[]): string[] =>
  [...new Set(list.map(({ id }) => id))].slice(0, MOST_IN_A_ROLE);

/** Tells clauses as beats. It takes them in the order written, which is the order that pronouns follow. */
export class BeatTeller {
  readonly holders = new Map<string, [character: string, prop: string]>();
  /** "A man enters and sits" has one man, so a subject is resolved only once. */
  private readonly subjects = new Map<Token, Subject>();

  constructor(private readonly participants: Participants) {}

  tell({ subjects, predicate, setting }: Clause, following: readonly Clause[]): OutlineEvent | undefined {
    const { cast } = this.participants;
    const subject = this.subjectOf(subjects, [
      predicate,
      ...following.filter((next) => next.subjects === subjects).map((next) => next.predicate),
    ]);
    if (!predicate || subject.words.length === 0 || isDescription(predicate, subject)) {
      cast.foreground(subject.characters, []);
      return undefined;
    }
    const agentAt = agentIndex(predicate);
    const { rest } = predicate;
    const object = this.participants.retell(agentAt < 0 ? rest : rest.slice(0, agentAt), subject.characters, false);
    const agent = this.participants.retell(agentAt < 0 ? [] : rest.slice(agentAt + 1), subject.characters, false);
    const { scenes } = this.participants.retell(setting, subject.characters, false);
    cast.foreground(subject.characters, [...agent.characters, ...object.characters]);

    const isTurned = agent.characters.length > 0;
    const isUndergone = isTurned || (predicate.isPassive && !isPosture(predicate.verb));
    const doers = isTurned
      ? agent.characters.slice(0, agent.words[1] === "and" ? 2 : 1)
      : isUndergone
        ? []
        : subject.characters;
    const undergoers = isUndergone ? [...subject.characters, ...subject.props] : [];
    const others = BE.has(predicate.verb.word) ? [] : [...object.characters, ...object.props];
    const recipients = [...undergoers, ...others].filter((one) => !doers.includes(one as Character));
    const verb = isTurned && !predicate.isPassive ? tokenOf("give") : predicate.verb;
    const words = isTurned
      ? [
          doers.map(spokenName).join(" and "),
          conjugate({ ...predicate, verb }, doers.length > 1 || doers[0].isMany, false),
          ...uncapitalised(subject),
          ...object.words,
        ]
      : [
          ...subject.words,
          conjugate(predicate, subject.isMany, predicate.isPassive),
          ...object.words,
          ...(agentAt < 0 ? [] : [rest[agentAt].word]),
          ...agent.words,
        ];
    if (HOLDING_VERBS.has(verb.lemma) && !predicate.isDenied && doers.length > 0)
      for (const { id } of object.props) this.holders.set(`${doers[0].id} ${id}`, [doers[0].id, id]);
    return {
      doers: idsOf(doers),
      action: [predicate.isDenied ? "not" : "", verb.lemma, PARTICLES.has(rest[0]?.word) ? rest[0].word : ""]
        .join(" ")
        .trim(),
      recipients: idsOf(recipients),
      scenes: idsOf([...scenes, ...object.scenes].slice(0, 1)),
      sentence: sentenceOf(words),
    };
  }

  private subjectOf(phrases: readonly Token[][], predicates: readonly (Predicate | undefined)[]): Subject {
    const parts: Subject[] = [];
    for (const tokens of phrases) {
      const others = /^s?he$/.test(tokens[0].word)
        ? predicates.flatMap((one) => this.participants.namedIn(one?.rest ?? []))
        : [];
      const part =
        this.subjects.get(tokens[0]) ??
        this.readSubject(tokens, [...others, ...parts.flatMap(({ characters }) => characters)]);
      this.subjects.set(tokens[0], part);
      parts.push(part);
    }
    if (parts.length === 1) return parts[0];
    // The glasses of "a man in a hat and glasses" do nothing.
    const living = parts.filter(({ characters }) => characters.length > 0);
    const kept = living.length > 0 ? living : parts;
    return {
      words: kept.flatMap(({ words }, at) => (at > 0 ? ["and", ...words] : words)),
      characters: kept.flatMap(({ characters }) => characters),
      props: kept.flatMap(({ props }) => props),
      scenes: [],
      isMany: kept.length > 1 || kept.some(({ isMany }) => isMany),
    };
  }

  private readSubject(tokens: Token[], taken: Character[]): Subject {
    const told = this.participants.retell(tokens, taken, true);
    const isWhole =
      told.characters.length > 0 && told.words[1] !== "'s" && told.words[0].startsWith(spokenName(told.characters[0]));
    if (!isWhole)
      return {
        ...told,
        characters: told.characters.slice(0, 1),
        isMany: isPlural((told.words[1] === "'s" ? tokens.at(-1) : phraseAt(tokens, 0)?.head)?.word ?? ""),
      };
    const characters = told.characters.filter(
      (one, at) => at === 0 || told.words[0].includes(` and ${spokenName(one)}`),
    );
    return {
      words: told.words.slice(0, 1),
      characters,
      props: [],
      scenes: [],
      isMany: characters.length > 1 || characters[0].isMany,
    };
  }
}

/** Where the doer comes in: at the "by" of a passive, or the "from" of "gets a hug from Mara". */
function agentIndex({ verb, isPassive, rest }: Predicate): number {
  const marker = isPassive ? "by" : /^(?:get|receive)$/.test(verb.lemma) && rest[0]?.tag === "DET" ? "from" : undefined;
  return rest.findLastIndex(({ word }) => word === marker);
}

function uncapitalised({ words: [first, ...rest], characters }: Subject): string[] {
  return [characters.length > 0 ? first : first.toLowerCase(), ...rest];
}

function isPosture({ word }: Token): boolean {
  return /^(?:seated|sprawled|stretched|settled|perched|crouched|slumped|curled|huddled|gathered|bent|engaged|surprised|shocked|startled|stunned|frightened|scared|confused|excited|absorbed|engrossed|focused|immersed|lost)$/.test(
    word,
  );
}

/** How someone is dressed, that they are seen, and what a thing is like are no events. */
function isDescription({ verb, isPassive, isDenied, rest }: Predicate, { characters }: Subject): boolean {
  if (rest.length === 0 && !isDenied && (BE.has(verb.word) || verb.lemma === "do")) return true;
  if (APPEARANCE_VERBS.has(verb.lemma)) return isPassive || verb.lemma !== "dress";
  return (isPassive && /^(?:seen|shown)$/.test(verb.word)) || (BE.has(verb.word) && characters.length === 0);
}

function sentenceOf(words: readonly string[]): string {
  const text = words
    .join(" ")
    .replace(/ (?=[,;]|'s\b)/g, "")
    .slice(0, MOST_SENTENCE_CHARS)
    .toWellFormed();
  return `${text[0].toUpperCase()}${text.slice(1)}${/[.!?]"$/.test(text) ? "" : "."}`;
}
