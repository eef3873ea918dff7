import { memoized } from "../../../support/memo.js";
import { lookUp } from "./lexicon.js";
import { HAN } from "./words.js";

const ARTICLE = "(?:[Tt]he|[Aa]n?|[Hh]is|[Hh]er)";
/** An article and up to two adjectives. A word that ends in "s" is more likely a verb. */
const BEFORE_ROLE = String.raw`${ARTICLE} (?:(?!(?:the|an?|to|of|and) )[a-z-]*[^s\W] ){0,2}?`;

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

function inAnyCase(text: string): string {
  return escaped(text).replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
}

/**
 * "The waitress" also matches "a young waitress", and "Waitress" used like a name. A name matches in any letter case,
 * unless it is also a word, as Will is.
 */
const patternOf = memoized((phrase) => {
  if (HAN.test(phrase)) return escaped(phrase);
  const wholeWords = (pattern: string): string => `(?<![A-Za-z])${pattern}(?![A-Za-z-])`;
  if (phrase.startsWith("the ")) {
    const role = inAnyCase(phrase.slice("the ".length));
    return wholeWords(`(?:${BEFORE_ROLE}${role}|(?:^|(?<![A-Z][a-z]+ )(?=[A-Z]))${role}(?! [A-Z]))`);
  }
  const isWord = /^\p{Lu}/u.test(phrase) && lookUp(phrase.toLowerCase()).isKnown;
  return wholeWords(isWord ? `(?:${escaped(phrase)}|${escaped(phrase.toUpperCase())})` : inAnyCase(phrase));
});

const regExpOf = memoized((phrase) => new RegExp(patternOf(phrase)));

/** Whether a text has a name or a description, as whole words. */
export function mentions(text: string, phrase: string): boolean {
  return regExpOf(phrase).test(text);
}

/** Returns a function that replaces names and descriptions, all in one pass. Of two that overlap, the longer is replaced. */
export function replacePhrases(replacements: Map<string, string>): (text: string) => string {
  if (replacements.size === 0) return (text) => text;
  // A full name maps to itself, so that the short name inside it is not replaced again.
  const unchanged = [...replacements.values()].map((to): [string, string] => [to, to]);
  const all = [...new Map([...unchanged, ...replacements])].sort(([a], [b]) => b.length - a.length);
  // A whole label, such as "Heiress (Mara)" or "女主林婉", becomes the name once.
  const patterns = all.map(([from, to]) => `(${patternOf(from)}(?: ?\\(${escaped(to)}\\)|${escaped(to)})?)`);
  const pattern = new RegExp(patterns.join("|"), "g");
  return (text) =>
    text.replace(pattern, (found: string, ...groups) => {
      const [from, to] = all[groups.findIndex((group) => group !== undefined)];
      if (!from.startsWith("the ")) return to;
      // In "Adrian, the groom", the description stays.
      return from === to || (text.includes(to) && !found.includes(to)) ? found : to;
    });
}

/** Leaves people unspecified: "Mara slaps her husband Theo" becomes "someone slaps her husband". */
export function anonymise(text: string, people: string[]): string {
  return people.reduce(
    (rest, person) =>
      HAN.test(person)
        ? rest.replaceAll(person, "某人")
        : replacePerson(rest, person, (description) => description ?? "someone"),
    text,
  );
}

/** Leaves only the names: "the chairman (Theo) meets Mara, the heiress" becomes "Theo meets Mara". */
export function withoutAppositions(text: string, names: string[]): string {
  return names.reduce((rest, name) => {
    const following = new RegExp(
      `(?<=${patternOf(name)})(?: ?\\([^()]*\\)|, ${ARTICLE}(?: [a-z'-]*[^s\\W]| [a-z]+ss){1,3}(?:,|(?=\\.?$)))`,
      "g",
    );
    return replacePerson(rest, name, () => name).replace(following, "");
  }, text);
}

/** Replaces each mention of a person, together with any description just before it, which `replace` is given. */
function replacePerson(text: string, person: string, replace: (description?: string) => string): string {
  const name = patternOf(person);
  // "The groom, Adrian, nods" has a description, and "In the hall, Adrian nods" has none.
  const pattern = new RegExp(
    `(\\b${ARTICLE} (?:[A-Za-z-]+ ){0,2}?([A-Za-z-]+)(?:,(?= ${name}(?:,|\\.?$))| named)? )?(?:\\(${name}\\)|${name})`,
    "g",
  );
  return text.replace(pattern, (_, before = "", noun = "") => {
    const { tags, form } = lookUp(noun);
    const isApposition =
      /^\p{Lu}/u.test(person) && before !== "" && form !== "s" && (tags.size === 0 || tags.has("NOUN"));
    return isApposition ? replace(before.replace(/(?:,| named)? $/, "")) : before + replace();
  });
}
