import { removeCameraDirections } from "./camera-directions.js";
import { findVerb, type Verb } from "./find-verb.js";
import { isPerson, lastPhraseStart, phraseAt } from "./phrases.js";
import { type Predicate, readPredicate } from "./predicates.js";
import { hasConnector, RELATIVES, type Segment, SUBORDINATORS, splitSegments } from "./segments.js";
import { isClause, joinSubjects, subjectStart, trimAdverbs } from "./subjects.js";
import type { Token } from "./tokens.js";
import { isAdverb } from "./verb-evidence.js";
import { REPORTING_VERBS } from "./vocabulary.js";

export interface Clause {
  /** One noun phrase per subject: two for "the man and the woman". Clauses that share a subject share this array. */
  subjects: Token[][];
  /** Undefined if the clause only names someone, with no verb. */
  predicate: Predicate | undefined;
  /** The words before the subject, such as "in the office". */
  setting: Token[];
  /** The conjunction that opens the clause, if it affects the order of events. */
  link?: "after" | "before";
  /** The clause comes before the main clause, as in "After she signs, she leaves". */
  isFronted?: boolean;
}

const MAX_SUBJECTS = 6;
const MAX_TOKENS = 60;

/** Splits a sentence at commas and conjunctions, and reads the segments as clauses. `previous` is the fallback subject. */
export function readClauses(sentence: readonly Token[], previous: Token[][]): Clause[] {
  const segments = removeCameraDirections(splitSegments(sentence));
  const reader = new ClauseReader(previous);
  for (const [at, segment] of segments.entries()) reader.read(segment, segments[at - 1], segments[at + 1]);
  return reader.clauses;
}

class ClauseReader {
  readonly clauses: Clause[] = [];
  /** Noun phrases that are still waiting for a finite verb. */
  private pendingSubjects: Token[][] = [];
  private subjects: Token[][] = [];
  private setting: Token[] = [];
  private lastVerb: Token | undefined;
  private link: Clause["link"];
  /** Opening participles whose subject is still to come, as in "Smiling, she leaves". */
  private dangling: Clause[] = [];

  constructor(private readonly previous: Token[][]) {}

  read(segment: Segment, before: Segment | undefined, after: Segment | undefined): void {
    const startsClause =
      !before ||
      hasConnector(segment, ";") ||
      (hasConnector(segment, SUBORDINATORS) && !hasConnector(segment, "which"));
    if (startsClause) this.pendingSubjects = [];
    if (startsClause || segment.connectors.at(-1)?.word !== "and") this.link = undefined;
    if (!hasConnector(segment, "which"))
      this.link = (["after", "before"] as const).find((word) => hasConnector(segment, word)) ?? this.link;
    const hasSubject =
      this.subjects.length + this.pendingSubjects.length > 0 ||
      hasConnector(segment, RELATIVES) ||
      (this.previous.length > 0 && segment.tokens[0].tag === "VERB" && segment.tokens[0].form === "s");
    const verb = findVerb(segment, {
      earlier: this.lastVerb,
      hasSubject,
      followsSubject: this.pendingSubjects.length > 0,
      isLastChance: !this.lastVerb && !after,
    });
    if (verb && isClause(segment, verb)) this.readClause(segment, verb, before);
    else this.readFragment(segment, startsClause, after);
  }

  /** Handles a segment with no verb: it is a subject, the rest of the last predicate, or a setting. */
  private readFragment(segment: Segment, startsClause: boolean, after: Segment | undefined): void {
    const tokens = trimAdverbs(segment.tokens);
    const phrase = phraseAt(tokens, 0);
    const last = this.clauses.at(-1)?.predicate;
    const opensClause =
      hasConnector(segment, ";") ||
      !this.lastVerb ||
      this.pendingSubjects.length > 0 ||
      (after !== undefined && (startsClause || hasConnector(segment, ",")));
    const isSubject =
      phrase &&
      opensClause &&
      (isPerson(phrase.head) ||
        (this.pendingSubjects.length === 0 && (!last || hasConnector(segment, ";")) && tokens[0].tag === "DET"));
    if (isSubject || /^(?:he|she)$/.test(tokens[0]?.word ?? "")) {
      if (this.pendingSubjects.length < MAX_SUBJECTS) this.pendingSubjects.push(tokens);
      this.clauses.push({ subjects: [tokens], predicate: undefined, setting: [] });
    } else if (
      last &&
      !hasConnector(segment, ";") &&
      this.pendingSubjects.length === 0 &&
      !(after && tokens[0]?.tag === "ADP" && hasConnector(segment, "and"))
    ) {
      if (last.rest.length < MAX_TOKENS && !segment.tokens.every(isAdverb))
        last.rest.push(...segment.connectors, ...segment.tokens);
    } else this.setting = segment.tokens;
  }

  private readClause(segment: Segment, { at, isTensed }: Verb, before: Segment | undefined): void {
    const { tokens } = segment;
    const verb = tokens[at];
    const lead = tokens.slice(0, at);
    const quote = lead.filter(({ tag }) => tag === "QUOTE");
    const start = subjectStart(lead);
    const own = trimAdverbs(lead.slice(start).filter(({ tag }) => tag !== "QUOTE"));
    const last = this.clauses.at(-1)?.predicate;
    // The negation in "does not stop or look back" carries over to the second verb.
    const continuesVerb = own.length === 0 && (verb.form === "base" || hasConnector(segment, "or"));
    const isNegated =
      hasConnector(segment, "nor") ||
      lead.some(({ word }) => /^(?:not|never|neither)$/.test(word)) ||
      (continuesVerb && last?.isNegated === true);
    const followsPassive = own.length === 0 && last?.isPassive === true && hasConnector(segment, "and");
    const predicate = readPredicate([...tokens.slice(at), ...quote], isNegated, isTensed, followsPassive);
    const isInverted = own.length === 0 && quote.length > 0 && REPORTING_VERBS.has(verb.lemma);
    const speaker = isInverted ? predicate.rest.splice(0, phraseAt(predicate.rest, 0)?.end ?? 0) : own;
    const isRelative = speaker.length === 0 && hasConnector(segment, RELATIVES) && before !== undefined;
    const subjects = isRelative ? this.antecedent(segment, before) : this.subjectsFor(speaker, segment, isTensed, verb);
    const setting = start > 0 ? lead.slice(0, start) : this.setting;
    const isSubordinate = hasConnector(segment, SUBORDINATORS);
    const isFirst = !before || hasConnector(segment, ";") || (hasConnector(segment, "and") && isSubordinate);
    const isFronted = isFirst || (!isSubordinate && this.clauses.at(-1)?.isFronted);
    const clause: Clause = { subjects, predicate, setting, link: this.link, isFronted };
    this.clauses.push(clause);
    this.setting = [];
    if (subjects.length === 0) this.dangling.push(clause);
    else for (const opening of this.dangling.splice(0)) opening.subjects = subjects;
    if (isTensed) this.lastVerb = predicate.isNegated && verb.tag === "AUX" ? predicate.verb : verb;
  }

  /** The noun phrase that a relative pronoun refers to. */
  private antecedent(segment: Segment, before: Segment): Token[][] {
    if (this.pendingSubjects.length > 0 && !hasConnector(before, RELATIVES)) return this.pendingSubjects.slice(-1);
    const start = lastPhraseStart(before.tokens, hasConnector(segment, "who"));
    if (start === undefined) return this.subjects;
    const subjects = [before.tokens.slice(start)];
    if (hasConnector(segment, "who")) this.subjects = subjects;
    return subjects;
  }

  private subjectsFor(own: Token[], segment: Segment, isTensed: boolean, verb: Token): Token[][] {
    let subjects = this.pendingSubjects.length > 0 ? [...this.pendingSubjects] : this.subjects;
    if (own.length > 0)
      subjects =
        hasConnector(segment, "and") && !hasConnector(segment, "then")
          ? joinSubjects(this.pendingSubjects, own, verb)
          : [own];
    else if (subjects.length === 0 && isTensed) subjects = this.previous;
    else if (this.pendingSubjects.length === 1 && this.pendingSubjects[0] === this.subjects[0])
      subjects = this.subjects;
    const isSideRemark = !isTensed && own.length > 0 && this.lastVerb !== undefined && !hasConnector(segment, ";");
    if (!isSideRemark) this.subjects = subjects;
    if (isTensed) this.pendingSubjects = [];
    else if (own.length > 0 && !this.lastVerb) this.pendingSubjects = subjects.slice(0, MAX_SUBJECTS);
    return subjects;
  }
}
