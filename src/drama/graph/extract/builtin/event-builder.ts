import { wordSet } from "../../language/words.js";
import type { OutlineEvent } from "../outline.js";
import type { Clause } from "./clauses.js";
import type { Character } from "./coreference.js";
import { type EntityResolver, type ResolvedSpan, referringName } from "./entity-resolver.js";
import { phraseAt } from "./phrases.js";
import { conjugate, type Predicate } from "./predicates.js";
import { createToken, type Token } from "./tokens.js";
import { APPEARANCE_VERBS, BE, HOLDING_VERBS, isPlural, PARTICLES } from "./vocabulary.js";

interface Subject extends ResolvedSpan {
  isMany: boolean;
}

const MAX_SENTENCE_CHARS = 400;
/** The most agents (who act), or targets (who are acted on), that one event keeps. */
const MAX_PER_ROLE = 6;
/** Participles that describe a state, so that "is seated" is not a passive. */
const STATE_PARTICIPLES = wordSet(
  `seated sprawled stretched settled perched crouched slumped curled huddled gathered bent engaged surprised shocked
  startled stunned frightened scared confused excited absorbed engrossed focused immersed lost`,
);

const idsOf = (list: readonly { id: string }[]): string[] =>
  [...new Set(list.map(({ id }) => id))].slice(0, MAX_PER_ROLE);

/** Turns clauses into events. Clauses must arrive in written order, since pronouns refer back to earlier ones. */
export class EventBuilder {
  /** Who has held which prop. These become HAS_PROP edges. */
  readonly holders = new Map<string, [character: string, prop: string]>();
  /** Caches resolved subjects, so that "a man enters and sits" has only one man. */
  private readonly subjects = new Map<Token, Subject>();

  constructor(private readonly resolver: EntityResolver) {}

  /** Returns the clause's event, with its sentence rewritten in the present tense. Undefined if it only describes. */
  build({ subjects, predicate, setting }: Clause, following: readonly Clause[]): OutlineEvent | undefined {
    const { cast } = this.resolver;
    const sameSubject = following.filter((next) => next.subjects === subjects);
    const subject = this.resolveSubjects(subjects, [predicate, ...sameSubject.map((next) => next.predicate)]);
    if (!predicate || subject.words.length === 0 || isDescription(predicate, subject)) {
      cast.markSalient(subject.characters, []);
      return undefined;
    }
    const agentAt = agentIndex(predicate);
    const { rest } = predicate;
    const object = this.resolver.resolveSpan(agentAt < 0 ? rest : rest.slice(0, agentAt), subject.characters, false);
    const agent = this.resolver.resolveSpan(agentAt < 0 ? [] : rest.slice(agentAt + 1), subject.characters, false);
    const { scenes } = this.resolver.resolveSpan(setting, subject.characters, false);
    cast.markSalient(subject.characters, [...agent.characters, ...object.characters]);

    // "Theo is hit by Mara" is rewritten in the active voice, as "Mara hits Theo".
    const hasByAgent = agent.characters.length > 0;
    const isSubjectTarget = hasByAgent || (predicate.isPassive && !STATE_PARTICIPLES.has(predicate.verb.word));
    const subjectAgents = isSubjectTarget ? [] : subject.characters;
    const agents = hasByAgent ? agent.characters.slice(0, agent.words[1] === "and" ? 2 : 1) : subjectAgents;
    const subjectTargets = isSubjectTarget ? [...subject.characters, ...subject.props] : [];
    const others = BE.has(predicate.verb.word) ? [] : [...object.characters, ...object.props];
    const targets = [...subjectTargets, ...others].filter((other) => !agents.includes(other as Character));
    // "Theo gets a hug from Mara" becomes "Mara gives Theo a hug".
    const verb = hasByAgent && !predicate.isPassive ? createToken("give") : predicate.verb;
    const words = hasByAgent
      ? [
          agents.map(referringName).join(" and "),
          conjugate({ ...predicate, verb }, agents.length > 1 || agents[0].isMany, false),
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
    if (HOLDING_VERBS.has(verb.lemma) && !predicate.isNegated && agents.length > 0)
      for (const { id } of object.props) this.holders.set(`${agents[0].id} ${id}`, [agents[0].id, id]);
    const particle = PARTICLES.has(rest[0]?.word) ? rest[0].word : "";
    return {
      agents: idsOf(agents),
      action: [predicate.isNegated ? "not" : "", verb.lemma, particle].join(" ").trim(),
      targets: idsOf(targets),
      scenes: idsOf([...scenes, ...object.scenes].slice(0, 1)),
      sentence: toSentence(words),
    };
  }

  private resolveSubjects(phrases: readonly Token[][], predicates: readonly (Predicate | undefined)[]): Subject {
    const parts: Subject[] = [];
    for (const tokens of phrases) {
      const others = /^s?he$/.test(tokens[0].word)
        ? predicates.flatMap((other) => this.resolver.namedIn(other?.rest ?? []))
        : [];
      const part =
        this.subjects.get(tokens[0]) ??
        this.resolveSubject(tokens, [...others, ...parts.flatMap(({ characters }) => characters)]);
      this.subjects.set(tokens[0], part);
      parts.push(part);
    }
    if (parts.length === 1) return parts[0];
    // In "a man in a hat and glasses", the glasses are not a second subject.
    const animate = parts.filter(({ characters }) => characters.length > 0);
    const kept = animate.length > 0 ? animate : parts;
    return {
      words: kept.flatMap(({ words }, at) => (at > 0 ? ["and", ...words] : words)),
      characters: kept.flatMap(({ characters }) => characters),
      props: kept.flatMap(({ props }) => props),
      scenes: [],
      isMany: kept.length > 1 || kept.some(({ isMany }) => isMany),
    };
  }

  private resolveSubject(tokens: Token[], excluded: Character[]): Subject {
    const resolved = this.resolver.resolveSpan(tokens, excluded, true);
    const isCharacter =
      resolved.characters.length > 0 &&
      resolved.words[1] !== "'s" &&
      resolved.words[0].startsWith(referringName(resolved.characters[0]));
    if (!isCharacter) {
      const head = resolved.words[1] === "'s" ? tokens.at(-1) : phraseAt(tokens, 0)?.head;
      return { ...resolved, characters: resolved.characters.slice(0, 1), isMany: isPlural(head?.word ?? "") };
    }
    const characters = resolved.characters.filter(
      (other, at) => at === 0 || resolved.words[0].includes(` and ${referringName(other)}`),
    );
    const isMany = characters.length > 1 || characters[0].isMany;
    return { words: resolved.words.slice(0, 1), characters, props: [], scenes: [], isMany };
  }
}

/** The index of the word that introduces the agent: "by" in a passive, or "from" in "gets a hug from Mara". Else -1. */
function agentIndex({ verb, isPassive, rest }: Predicate): number {
  const marker = isPassive ? "by" : /^(?:get|receive)$/.test(verb.lemma) && rest[0]?.tag === "DET" ? "from" : undefined;
  return rest.findLastIndex(({ word }) => word === marker);
}

function uncapitalised({ words: [first, ...rest], characters }: Subject): string[] {
  return [characters.length > 0 ? first : first.toLowerCase(), ...rest];
}

/** Whether a clause only says what someone wears, that they are visible, or what an object is like. */
function isDescription({ verb, isPassive, isNegated, rest }: Predicate, { characters }: Subject): boolean {
  if (rest.length === 0 && !isNegated && (BE.has(verb.word) || verb.lemma === "do")) return true;
  if (APPEARANCE_VERBS.has(verb.lemma)) return isPassive || verb.lemma !== "dress";
  return (isPassive && /^(?:seen|shown)$/.test(verb.word)) || (BE.has(verb.word) && characters.length === 0);
}

function toSentence(words: readonly string[]): string {
  const text = words
    .join(" ")
    .replace(/ (?=[,;]|'s\b)/g, "")
    .slice(0, MAX_SENTENCE_CHARS)
    .toWellFormed();
  return `${text[0].toUpperCase()}${text.slice(1)}${/[.!?]"$/.test(text) ? "" : "."}`;
}
