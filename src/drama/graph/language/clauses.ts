import { lookUp } from "./lexicon.js";
import { HAN, stem, withoutAllCaps, wordSet } from "./words.js";

/** A stretch of a sentence with a verb of its own. */
export interface Clause {
  start: number;
  end: number;
}

interface Token {
  word: string;
  start: number;
  end: number;
}

/** A quotation is one token, so that it is never split. */
const TOKEN = /["“「][^"“”「」]{0,300}["”」]|[\p{L}\p{N}]+(?:['’.-][\p{L}\p{N}]+)*|\S/gu;
const BREAKS = new Set([",", ";", ":", "—", "–"]);
export const CONNECTIVES: Set<string> = wordSet(
  "and but then while whilst as when whereupon before after until because so yet where who which though although",
);
const DETERMINERS = wordSet("a an the his her their its my your our some every each another no two three several");
const OBJECTS = wordSet("him her them it himself herself themselves that");
const SUBJECTS = wordSet("he she they it everyone someone both");
const AUXILIARY = /^(?:is|are|was|were|has|have|does|do|did|will)$|n['’]t$/;
/** No clause ends before the connective in "as soon as", "at which" or "it is he who". */
const TAKES_CONNECTIVE = /^(?:is|was|has|he|she|soon|at|from|of|in|with|out|to)$/;
/** A bare verb after "and" falls under these, as in "does not run and look". */
const GOVERNS_VERB = /\b(?:to|not|never|will|would|can|could|must|may|might)\b|n['’]t\b/i;

/**
 * Splits a sentence where a verb starts a new clause. Lists and phrases with no verb stay with their clause. It knows
 * English by a dictionary and Chinese by its commas, and leaves other languages whole.
 */
export function splitClauses(sentence: string): Clause[] {
  return HAN.test(sentence) ? chineseClauses(sentence) : englishClauses(sentence);
}

function englishClauses(sentence: string): Clause[] {
  const clauses: Clause[] = [];
  /** The phrases since the last clause, which have no verb. */
  let waiting: Token[][] = [];
  for (const phrase of splitPhrases(sentence)) {
    const words = phrase.slice(phrase.findIndex(({ word }) => !CONNECTIVES.has(word.toLowerCase())));
    const verbAt = words.findIndex((_, at) => isVerb(words, at));
    const last = clauses.at(-1);
    const form = verbAt < 0 ? undefined : lookUp(words[verbAt].word.toLowerCase()).form;
    const isGoverned =
      last && verbAt === 0 && form === "base" && GOVERNS_VERB.test(sentence.slice(last.start, last.end));
    if (verbAt < 0 || isGoverned) {
      // A phrase such as "as Adrian" starts the next clause. Any other ends the last one.
      const opens = phrase.length > words.length && phrase[0].word !== "and" && isNounPhrase(words);
      if (last && waiting.length === 0 && (!opens || isGoverned)) last.end = phrase[phrase.length - 1].end;
      else waiting.push(phrase);
      continue;
    }
    clauses.push({ start: (waiting[0] ?? phrase)[0].start, end: phrase[phrase.length - 1].end });
    waiting = [];
  }
  if (clauses.length === 0) return [{ start: 0, end: sentence.length }];
  clauses[0].start = 0;
  clauses[clauses.length - 1].end = sentence.length;
  return clauses;
}

/** Cuts at punctuation and before connectives. */
function splitPhrases(sentence: string): Token[][] {
  const phrases: Token[][] = [[]];
  const isAllCaps = withoutAllCaps(sentence) !== sentence;
  for (const { 0: written, index: start } of sentence.matchAll(TOKEN)) {
    const word = isAllCaps ? written.toLowerCase() : written;
    const phrase = phrases[phrases.length - 1];
    const token = { word, start, end: start + written.length };
    const previous = phrase.at(-1)?.word ?? "and";
    if (BREAKS.has(word)) phrases.push([]);
    else if (CONNECTIVES.has(word) && !CONNECTIVES.has(previous) && !TAKES_CONNECTIVE.test(previous))
      phrases.push([token]);
    else phrase.push(token);
  }
  return phrases.filter((phrase) => phrase.length > 0);
}

function isNounPhrase([first]: Token[]): boolean {
  const lower = first?.word.toLowerCase() ?? "";
  return DETERMINERS.has(lower) || SUBJECTS.has(lower) || (lower !== (first?.word ?? "") && !isFunctionWord(lower));
}

function isFunctionWord(word: string): boolean {
  const { tags } = lookUp(word);
  return ["ADP", "ADV", "SCONJ", "PART"].some((tag) => tags.has(tag));
}

/** Most English verbs can also be nouns, so the words on either side decide. */
function isVerb(tokens: Token[], at: number): boolean {
  const { word, start } = tokens[at];
  const lower = word.toLowerCase();
  const { form, tags } = lookUp(lower);
  if (AUXILIARY.test(word)) return true;
  if (!form || (word !== lower && (start > 0 || form !== "ing")) || isFunctionWord(lower)) return false;
  const [previous, next] = [tokens[at - 1]?.word ?? "", tokens[at + 1]?.word ?? "."];
  const before = lookUp(previous.toLowerCase()).tags;
  if (DETERMINERS.has(previous.toLowerCase()) || before.has("ADP") || /['’]s$/.test(previous)) return false;
  if (!tags.has("NOUN") && !tags.has("ADJ")) return true;
  if (DETERMINERS.has(next) || OBJECTS.has(next) || /^[\p{Lu}"“]/u.test(next)) return true;
  const isAfterSubject = SUBJECTS.has(previous.toLowerCase()) || /^\p{Lu}/u.test(previous);
  if (isAfterSubject) return form !== "base" || /^(?:they|both)$/i.test(previous);
  if (before.has("ADJ") && !before.has("NOUN")) return false;
  if (form === "base") return /[^s]s$/.test(previous);
  return next !== "of" && (isFunctionWord(next) || (form === "s" && before.has("NOUN")));
}

const CHINESE_PIECE = /(?:["“「][^"“”「」]{0,300}["”」]|[^，,；;])+/gu;
/** A short piece, or one that ends like a time or a place, introduces the next. */
const CHINESE_OPENING = /^.{1,4}$|^.{1,9}[上里中内外下前后时口旁边间]$/u;

function chineseClauses(sentence: string): Clause[] {
  const clauses: Clause[] = [];
  let start: number | undefined;
  for (const { 0: piece, index } of sentence.matchAll(CHINESE_PIECE)) {
    const isFirst = clauses.length === 0;
    start ??= index;
    if ((isFirst && CHINESE_OPENING.test(piece)) || piece.length <= 3) continue;
    clauses.push({ start, end: index + piece.length });
    start = undefined;
  }
  if (clauses.length === 0) return [{ start: 0, end: sentence.length }];
  clauses[clauses.length - 1].end = sentence.length;
  return clauses;
}

/** The noun that an English clause starts with, if it is a description: "waitress" in "the young waitress in red sobs". */
export function describedSubject(clause: string): string | undefined {
  for (const phrase of splitPhrases(clause)) {
    const words = phrase.filter(({ word }) => !CONNECTIVES.has(word));
    const end = words.findIndex(({ word }, at) => at > 1 && (isVerb(words, at) || isFunctionWord(word)));
    const head = words[(end < 0 ? words.length : end) - 1]?.word;
    if (
      /^(?:the|an?|his|her)$/i.test(words[0]?.word ?? "") &&
      end <= 4 &&
      /^\p{Ll}[\p{Ll}-]+$/u.test(head) &&
      words.length > 1
    )
      return head;
  }
  return undefined;
}

const DETAIL =
  /^(?:across|against|along|amid|among|around|at|behind|beside|by|from|in|inside|into|near|on|onto|over|through|towards?|under|with|without)$/;

/** An English clause without its adverbs and adjectives, its opening phrase, or the phrases of place and manner that end it. */
export function withoutDetails(clause: string): string {
  const phrases = splitPhrases(clause);
  const main = phrases.findIndex((phrase) => phrase.some((_, at) => isVerb(phrase, at)));
  if (HAN.test(clause) || main < 0) return clause;
  const words = phrases[main];
  const verb = words.findIndex((_, at) => isVerb(words, at));
  const detail = words.findIndex((_, at) => at < words.length - 1 && startsDetail(words, at, verb));
  const opening = phrases
    .slice(0, main + 1)
    .findIndex((phrase, at) => at === main || (verb === 0 && isNounPhrase(phrase)));
  return clause
    .slice(phrases[opening][0].start, detail < 0 ? undefined : words[detail].start)
    .replace(/\b[a-z]{3,}ly (?=[a-z]+s\b)/g, (word) => (/^(?:near|bare|hard|scarce)ly/.test(word) ? word : ""))
    .replace(/(?<=\b(?:[Tt]he|[Aa]n?|[Hh]is|[Hh]er) )([a-z-]+) (?=([a-z]+))/g, (found, word, next) =>
      isAdjectiveBefore(word, next) ? "" : found,
    )
    .trim();
}

function startsDetail(words: Token[], at: number, verb: number): boolean {
  const { word } = words[at];
  // With only a verb before it, a phrase is the verb's object, as in "points at the window", unless it gives the setting.
  if (at <= verb + 1) return at > verb && /^am(?:id|ong)$/.test(word);
  // "Leads her out to the street" gives a place, but "hands it to the guard" gives a person.
  return DETAIL.test(word) || (word === "to" && /^(?:out|off|away|down|up)$/.test(words[at - 1].word));
}

function isAdjectiveBefore(word: string, next: string): boolean {
  const noun = lookUp(next);
  return lookUp(word).tags.has("ADJ") && noun.tags.has("NOUN") && noun.form !== "s" && !isFunctionWord(next);
}

/** Whether an English clause says who or what acts, and does not leave that to the clause before. */
export function hasOwnSubject(clause: string): boolean {
  const words = (splitPhrases(clause)[0] ?? []).filter(({ word }) => !CONNECTIVES.has(word));
  return isNounPhrase(words) && words.findIndex((_, at) => isVerb(words, at)) > 0;
}

/** The stem of an English clause's first verb, unless that is an auxiliary. */
export function mainVerb(clause: string): string | undefined {
  const verb = verbsOf(clause)[0]?.word;
  return verb && !AUXILIARY.test(verb) ? stem(verb.toLowerCase()) : undefined;
}

/** An English clause's verbs, in their order. */
export function verbsOf(clause: string): Token[] {
  return splitPhrases(clause).flatMap((phrase) => phrase.filter((_, at) => isVerb(phrase, at)));
}
