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

/**
 * A classifier cannot know that "the waitress" is Vivian, or that Andre is André. So this rewrites both stories to call
 * each person by the reference's name.
 */
export function shareNames(given: EmbeddedStory, answer: EmbeddedStory): RenamedStories {
  const named = given.cast.filter((character): character is Named => character.name !== undefined);
  const reference = rewrite(given, namesByRole(given.cast));
  let candidate = rewrite(answer, namesByRole(answer.cast));
  const [referenceText, candidateText] = [fullText(reference), fullText(candidate)];
  const discountOf = new Map<string, Discount>();
  const toName = new Map<string, string>();
  const unnamed: Named[] = [];
  for (const character of named) {
    const { name, role } = character;
    const same = answer.cast.filter((other) => isSamePerson(name, other.name, named));
    for (const other of same) toName.set(other.name as string, name);
    const isMiscast = (other: Character): boolean =>
      Boolean(role && other.role) && other.role !== role && given.cast.some((member) => member.role === other.role);
    if (same.some(isMiscast)) discountOf.set(name, MISCAST);
    // "Mother of Mara" has Mara's name in it, but is someone else.
    if (same.length === 0 && answer.cast.some((other) => other.role && mentions(other.role, name)))
      discountOf.set(name, MISNAMED);
    if (same.length === 0 && !mentions(candidateText, name)) unnamed.push(character);
  }
  for (const [role, name] of namesByRole(given.cast)) if (!toName.has(role)) toName.set(role, name);
  candidate = rewrite(candidate, toName);

  const described = unnamed.filter(({ name }) => mentions(fullText(candidate), name));
  for (const { name } of described) discountOf.set(name, DESCRIBED);
  const unplaced = unnamed.filter((character) => !described.includes(character));
  const strangers = answer.cast.flatMap(({ name }) =>
    name && !toName.has(name) && !mentions(referenceText, name) ? [name] : [],
  );
  const standIns =
    unplaced.length > 0 ? findStandIns(unplaced, strangers, reference, candidate) : new Map<string, string>();
  for (const { name } of unplaced) {
    const standIn = [...standIns].find(([, person]) => person === name)?.[0];
    discountOf.set(name, standIn === undefined ? UNNAMED : strangers.includes(standIn) ? MISNAMED : DESCRIBED);
  }
  const worstFirst = [...discountOf].sort(([, a], [, b]) => a.factor - b.factor);
  return {
    reference,
    unnamed: unnamed.map(({ name }) => name),
    candidate: rewrite(candidate, standIns),
    discounts: reference.claims.map(({ text }) => worstFirst.find(([name]) => mentions(text, name))?.[1]),
  };
}

/** Maps "the waitress" to "Vivian", for each role that fits only one person. */
function namesByRole(cast: Character[]): Map<string, string> {
  const isUnique = (role: string): boolean => cast.filter((other) => other.role?.includes(role)).length === 1;
  return new Map(cast.flatMap(({ role, name }) => (role && name && isUnique(role) ? [[describe(role), name]] : [])));
}

/** Part of a name, such as a surname, counts only if it fits no one else. */
function isSamePerson(name: string, other: string | undefined, cast: Named[]): boolean {
  if (other === undefined) return false;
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
  const usesOf = (phrase: string, texts: string[]): number[] =>
    texts.map((text) => (!mentions(text, phrase) ? 0 : mentions(text.slice(0, phrase.length + 8), phrase) ? 2 : 1));
  const referenceTexts = reference.claims.map(({ text }) => text);
  const options = phrases.slice(0, 40).flatMap((phrase) => {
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
