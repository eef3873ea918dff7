import { withoutCameraTalk } from "./camera-directions.js";
import { findVerb, type Verb } from "./find-verb.js";
import { isSomeone, lastPhraseStart, phraseAt } from "./phrases.js";
import { type Predicate, readPredicate } from "./predicates.js";
import { hasJoint, RELATIVES, type Segment, SUBORDINATORS, splitSegments } from "./segments.js";
import { joinSubjects, subjectStart, tellsEvent, withoutAdverbs } from "./subjects.js";
import type { Token } from "./tokens.js";
import { isAdverb } from "./verb-evidence.js";
import { REPORTING_VERBS } from "./vocabulary.js";

export interface Clause {
  /** One for each of "the man and the woman". Clauses that share a subject share this array. */
  subjects: Token[][];
  /** Undefined where someone is only shown. */
  predicate: Predicate | undefined;
  /** What comes before the subject: "in the office". */
  setting: Token[];
  /** Of a clause that opens with "after" or "before". */
  link?: "after" | "before";
  isFronted?: boolean;
}

const MOST_SUBJECTS = 6;
const MOST_TOKENS = 60;

/** The clauses of a sentence, in the order written. `previous` is the subject for a sentence that has none. */
export function readClauses(sentence: readonly Token[], previous: Token[][]): Clause[] {
  const segments = withoutCameraTalk(splitSegments(sentence));
  const reader = new ClauseReader(previous);
  for (const [at, segment] of segments.entries()) reader.read(segment, segments[at - 1], segments[at + 1]);
  return reader.clauses;
}

class ClauseReader {
  readonly clauses: Clause[] = [];
  /** Noun phrases that have had no finite verb yet. */
  private waiting: Token[][] = [];
  private subjects: Token[][] = [];
  private setting: Token[] = [];
  private lastVerb: Token | undefined;
  private link: Clause["link"];
  /** Opening participles, as in "Smiling, she leaves", whose subject is still to come. */
  private dangling: Clause[] = [];

  constructor(private readonly previous: Token[][]) {}

  read(segment: Segment, before: Segment | undefined, after: Segment | undefined): void {
    const isFresh =
      !before || hasJoint(segment, ";") || (hasJoint(segment, SUBORDINATORS) && !hasJoint(segment, "which"));
    if (isFresh) this.waiting = [];
    if (isFresh || segment.joints.at(-1)?.word !== "and") this.link = undefined;
    if (!hasJoint(segment, "which"))
      this.link = (["after", "before"] as const).find((word) => hasJoint(segment, word)) ?? this.link;
    const hasSubject =
      this.subjects.length + this.waiting.length > 0 ||
      hasJoint(segment, RELATIVES) ||
      (this.previous.length > 0 && segment.tokens[0].tag === "VERB" && segment.tokens[0].form === "s");
    const verb = findVerb(segment, {
      earlier: this.lastVerb,
      hasSubject,
      followsSubject: this.waiting.length > 0,
      isWanted: !this.lastVerb && !after,
    });
    if (verb && tellsEvent(segment, verb)) this.readClause(segment, verb, before);
    else this.readFragment(segment, isFresh, after);
  }

  private readFragment(segment: Segment, isFresh: boolean, after: Segment | undefined): void {
    const tokens = withoutAdverbs(segment.tokens);
    const phrase = phraseAt(tokens, 0);
    const last = this.clauses.at(-1)?.predicate;
    const opensClause =
      hasJoint(segment, ";") ||
      !this.lastVerb ||
      this.waiting.length > 0 ||
      (after !== undefined && (isFresh || hasJoint(segment, ",")));
    const isSubject =
      phrase &&
      opensClause &&
      (isSomeone(phrase.head) ||
        (this.waiting.length === 0 && (!last || hasJoint(segment, ";")) && tokens[0].tag === "DET"));
    if (isSubject || /^(?:he|she)$/.test(tokens[0]?.word ?? "")) {
      if (this.waiting.length < MOST_SUBJECTS) this.waiting.push(tokens);
      this.clauses.push({ subjects: [tokens], predicate: undefined, setting: [] });
    } else if (
      last &&
      !hasJoint(segment, ";") &&
      this.waiting.length === 0 &&
      !(after && tokens[0]?.tag === "ADP" && hasJoint(segment, "and"))
    ) {
      if (last.rest.length < MOST_TOKENS && !segment.tokens.every(isAdverb))
        last.rest.push(...segment.joints, ...segment.tokens);
    } else this.setting = segment.tokens;
  }

  private readClause(segment: Segment, { at, isTensed }: Verb, before: Segment | undefined): void {
    const { tokens } = segment;
    const verb = tokens[at];
    const lead = tokens.slice(0, at);
    const quote = lead.filter(({ tag }) => tag === "QUOTE");
    const start = subjectStart(lead);
    const own = withoutAdverbs(lead.slice(start).filter(({ tag }) => tag !== "QUOTE"));
    const last = this.clauses.at(-1)?.predicate;
    // "Does not stop or look back" denies both.
    const goesOn = own.length === 0 && (verb.form === "base" || hasJoint(segment, "or"));
    const isDenied =
      hasJoint(segment, "nor") ||
      lead.some(({ word }) => /^(?:not|never|neither)$/.test(word)) ||
      (goesOn && last?.isDenied === true);
    const predicate = readPredicate(
      [...tokens.slice(at), ...quote],
      isDenied,
      isTensed,
      own.length === 0 && last?.isPassive === true && hasJoint(segment, "and"),
    );
    const isInverted = own.length === 0 && quote.length > 0 && REPORTING_VERBS.has(verb.lemma);
    const speaker = isInverted ? predicate.rest.splice(0, phraseAt(predicate.rest, 0)?.end ?? 0) : own;
    const isRelative = speaker.length === 0 && hasJoint(segment, RELATIVES) && before !== undefined;
    const subjects = isRelative ? this.antecedent(segment, before) : this.subjectsFor(speaker, segment, isTensed, verb);
    const setting = start > 0 ? lead.slice(0, start) : this.setting;
    const isFronted =
      !before || hasJoint(segment, ";") || (hasJoint(segment, "and") && hasJoint(segment, SUBORDINATORS));
    const clause: Clause = {
      subjects,
      predicate,
      setting,
      link: this.link,
      isFronted: isFronted || (!hasJoint(segment, SUBORDINATORS) && this.clauses.at(-1)?.isFronted),
    };
    this.clauses.push(clause);
    this.setting = [];
    if (subjects.length === 0) this.dangling.push(clause);
    else for (const opening of this.dangling.splice(0)) opening.subjects = subjects;
    if (isTensed) this.lastVerb = predicate.isDenied && verb.tag === "AUX" ? predicate.verb : verb;
  }

  private antecedent(segment: Segment, before: Segment): Token[][] {
    if (this.waiting.length > 0 && !hasJoint(before, RELATIVES)) return this.waiting.slice(-1);
    const start = lastPhraseStart(before.tokens, hasJoint(segment, "who"));
    if (start === undefined) return this.subjects;
    const subjects = [before.tokens.slice(start)];
    if (hasJoint(segment, "who")) this.subjects = subjects;
    return subjects;
  }

  private subjectsFor(own: Token[], segment: Segment, isTensed: boolean, verb: Token): Token[][] {
    let subjects = this.waiting.length > 0 ? [...this.waiting] : this.subjects;
    if (own.length > 0)
      subjects = hasJoint(segment, "and") && !hasJoint(segment, "then") ? joinSubjects(this.waiting, own, verb) : [own];
    else if (subjects.length === 0 && isTensed) subjects = this.previous;
    else if (this.waiting.length === 1 && this.waiting[0] === this.subjects[0]) subjects = this.subjects;
    const isAside = !isTensed && own.length > 0 && this.lastVerb !== undefined && !hasJoint(segment, ";");
    if (!isAside) this.subjects = subjects;
    if (isTensed) this.waiting = [];
    else if (own.length > 0 && !this.lastVerb) this.waiting = subjects.slice(0, MOST_SUBJECTS);
    return subjects;
  }
}
