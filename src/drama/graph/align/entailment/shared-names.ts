import { describedSubject } from "../../language/clauses.js";
import { compareNames, parseName } from "../../language/names.js";
import { mentions, replacePhrases } from "../../language/phrases.js";
import { type Character, describe } from "./cast.js";
import { type EmbeddedStory, findEvidence } from "./evidence.js";
import { fullText } from "./story.js";

/** A reason to give a claim less than full credit. */
export interface Discount {
  factor: number;
  note: string;
}

export interface RenamedStories {
  reference: EmbeddedStory;
  candidate: EmbeddedStory;
  /** The reference's names that the candidate never gives. */
  unnamed: string[];
  /** For each of the reference's claims, what it loses by how the candidate refers to its people. */
  discounts: (Discount | undefined)[];
}

type Named = Character & { name: string };

const DESCRIBED = { factor: 0.88, note: "described, not named" };
const UNNAMED = { factor: 0.75, note: "not named" };
const MISNAMED = { factor: 0.4, note: "given another name" };
const MISCAST = { factor: 0.5, note: "given someone else's role" };

/** A description stands for a person if the two are in matching claims at least this often. */
const MIN_COINCIDENCE = 0.3;
/** The most descriptions and unknown names to try as stand-ins. */
const MAX_PHRASES = 40;

/**
 * A classifier cannot know that "the waitress" is Vivian, or that Andre is André. So this rewrites both stories to call
 * each person by the reference's name.
 */
export function shareNames(given: EmbeddedStory, answer: EmbeddedStory): RenamedStories {
  const named = given.cast.filter((character): character is Named => character.name !== undefined);
  const reference = rewrite(given, namesByRole(given.cast));
  const ownNames = rewrite(answer, namesByRole(answer.cast));
  const spellings = findSpellings(named, ownNames);
  const candidate = rewrite(ownNames, new Map([...namesByRole(given.cast), ...spellings]));

  const [referenceText, textBefore, textAfter] = [reference, ownNames, candidate].map(fullText);
  const respelt = new Set(spellings.values());
  const unnamed = named.filter(({ name }) => !respelt.has(name) && !mentions(textBefore, name));
  const unplaced = unnamed.filter(({ name }) => !mentions(textAfter, name));
  const strangers = answer.cast.flatMap(({ name }) =>
    name && !spellings.has(name) && !mentions(referenceText, name) ? [name] : [],
  );
  const standIns =
    unplaced.length > 0 ? findStandIns(unplaced, strangers, reference, candidate) : new Map<string, string>();

  const discountFor = (character: Named): Discount | undefined => {
    if (!unnamed.includes(character)) return findWrongRole(character, given.cast, answer.cast, spellings);
    if (!unplaced.includes(character)) return DESCRIBED;
    const standIn = [...standIns].find(([, name]) => name === character.name)?.[0];
    if (standIn === undefined) return UNNAMED;
    if (strangers.includes(standIn)) return MISNAMED;
    // A graph's label says who someone is, so one that has neither the name nor the role may be someone else.
    return answer.isGraph && character.role ? UNNAMED : DESCRIBED;
  };
  const worstFirst = named
    .flatMap((character) => {
      const discount = discountFor(character);
      return discount ? [{ name: character.name, discount }] : [];
    })
    .sort((a, b) => a.discount.factor - b.discount.factor);
  return {
    reference,
    unnamed: unnamed.map(({ name }) => name),
    candidate: rewrite(candidate, standIns),
    discounts: reference.claims.map(({ text }) => worstFirst.find(({ name }) => mentions(text, name))?.discount),
  };
}

/**
 * Maps "the waitress" to "Vivian", for each role that one named person has. Any other role maps to itself, so that "the
 * second male lead" is not read as "the male lead".
 */
function namesByRole(cast: Character[]): Map<string, string> {
  const isUnique = (role: string): boolean => cast.filter((other) => other.role === role).length === 1;
  return new Map(
    cast.flatMap(({ role, name }) => (role ? [[describe(role), name && isUnique(role) ? name : describe(role)]] : [])),
  );
}

/** Maps each way in which the candidate writes one of the reference's names to that name. */
function findSpellings(named: Named[], candidate: EmbeddedStory): Map<string, string> {
  const text = fullText(candidate);
  const hasNoCapitals = text === text.toLowerCase();
  const spellings = new Map<string, string>();
  for (const { name } of named) {
    if (hasNoCapitals && mentions(text, name.toLowerCase())) spellings.set(name.toLowerCase(), name);
    for (const { name: other } of candidate.cast)
      if (other && isSamePerson(name, other, named)) spellings.set(other, name);
  }
  return spellings;
}

/** The discount for a person whose name the candidate's graph has, but in the wrong label. */
function findWrongRole(
  { name, role }: Named,
  ours: Character[],
  theirs: Character[],
  spellings: Map<string, string>,
): Discount | undefined {
  const same = theirs.filter((other) => other.name && spellings.get(other.name) === name);
  // "Mother of Mara" has Mara's name in it, but is someone else.
  if (same.length === 0)
    return theirs.some((other) => other.role && mentions(other.role, name.toLowerCase())) ? MISNAMED : undefined;
  const isMiscast = (other: Character): boolean =>
    Boolean(role && other.role) && other.role !== role && ours.some((member) => member.role === other.role);
  return same.some(isMiscast) ? MISCAST : undefined;
}

/** Part of a name, such as a surname, counts only if it fits no one else. */
function isSamePerson(name: string, other: string, cast: Named[]): boolean {
  const compare = (one: string): string => (one === other ? "same" : compareNames(parseName(one), parseName(other)));
  const match = compare(name);
  return (
    match === "same" ||
    (match === "partial" && cast.every((one) => one.name === name || compare(one.name) === "different"))
  );
}

/** Maps the candidate's descriptions and unknown names, one to one, to the people whose part in the events they have. */
function findStandIns(
  people: Named[],
  strangers: string[],
  reference: EmbeddedStory,
  candidate: EmbeddedStory,
): Map<string, string> {
  const described = candidate.isGraph
    ? candidate.cast.flatMap(({ name, role }) => (name ? [] : (role ?? [])))
    : candidate.claims.flatMap(({ text }) => describedSubject(text) ?? []);
  const isTaken = (role: string): boolean => reference.cast.some((member) => member.role === role);
  const phrases = [...strangers, ...new Set(described.filter((role) => !isTaken(role)).map(describe))];
  const nearest = findEvidence(reference, candidate).map(({ claim }) => candidate.claims[claim].text);
  // 2 where the phrase opens a text and so is likely its subject, 1 where it is elsewhere, and 0 where it is absent.
  const usesOf = (phrase: string, texts: string[]): number[] =>
    texts.map((text) => (!mentions(text, phrase) ? 0 : mentions(text.slice(0, phrase.length + 8), phrase) ? 2 : 1));
  const referenceTexts = reference.claims.map(({ text }) => text);
  const options = phrases.slice(0, MAX_PHRASES).flatMap((phrase) => {
    // Where the reference itself says "the guests", they are not a stand-in.
    const own = usesOf(phrase, referenceTexts);
    const theirs = usesOf(phrase, nearest).map((use, at) => (own[at] ? 0 : use));
    return people.map(({ name }) => {
      const ours = usesOf(name, referenceTexts);
      // Standing in the same place, as the subject or not, counts for more.
      const both = ours.reduce((total, use, at) => total + (use && theirs[at] ? (use === theirs[at] ? 1 : 0.5) : 0), 0);
      return { phrase, name, share: (2 * both) / ([...ours, ...theirs].filter(Boolean).length || 1) };
    });
  });
  const standIns = new Map<string, string>();
  for (const { phrase, name, share } of options.sort((a, b) => b.share - a.share))
    if (share >= MIN_COINCIDENCE && !standIns.has(phrase) && ![...standIns.values()].includes(name))
      standIns.set(phrase, name);
  return standIns;
}

function rewrite(story: EmbeddedStory, replacements: Map<string, string>): EmbeddedStory {
  if ([...replacements].every(([from, to]) => from === to)) return story;
  const replace = replacePhrases(replacements);
  const rewritten = <Part extends { text: string }>(part: Part): Part => ({ ...part, text: replace(part.text) });
  return { ...story, sentences: story.sentences.map(rewritten), claims: story.claims.map(rewritten) };
}
