import { memoized } from "../../../support/memo.js";
import { lookUp } from "./lexicon.js";
import { HAN } from "./words.js";

/** "The waitress" also matches "a waitress" and "the young waitress". */
function patternOf(phrase: string): string {
  const escaped = phrase.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  if (HAN.test(phrase)) return escaped;
  const described = escaped.replace(
    /^the /,
    "(?:[Tt]he|[Aa]n?|[Hh](?:is|er)) (?:(?!(?:the|an?|to|of|and) )[a-z-]*[^s\\W] ){0,2}?",
  );
  return `(?<![A-Za-z])${described}(?![A-Za-z-])`;
}

const anyCase = memoized((phrase) => new RegExp(patternOf(phrase), "i"));

/** Whether a text has a name or a description, as whole words and in any letter case. */
export function mentions(text: string, phrase: string): boolean {
  return anyCase(phrase).test(text);
}

/** Returns a function that replaces names and descriptions, all in one pass. */
export function replacePhrases(replacements: Map<string, string>): (text: string) => string {
  if (replacements.size === 0) return (text) => text;
  // A full name maps to itself, so that the short name inside it is not replaced again.
  const unchanged = [...replacements.values()].map((to): [string, string] => [to, to]);
  const all = [...new Map([...unchanged, ...replacements])].sort(([a], [b]) => b.length - a.length);
  const pattern = new RegExp(all.map(([from]) => `(${patternOf(from)})`).join("|"), "g");
  return (text) =>
    text.replace(pattern, (found, ...groups) => {
      const [from, to] = all[groups.findIndex((group) => group !== undefined)];
      // In "Adrian, the groom", the description stays.
      return from.startsWith("the ") && text.includes(to) ? found : to;
    });
}

/** Leaves people unspecified: "Mara slaps her husband Theo" becomes "someone slaps her husband". */
export function anonymise(text: string, people: string[]): string {
  return people.reduce((rest, person) => {
    if (HAN.test(person)) return rest.replaceAll(person, "某人");
    const pattern = new RegExp(
      `(\\b(?:the|an?|his|her) (?:[a-z-]+ ){0,2}?([a-z-]+)(?:,| named)? )?${patternOf(person)}`,
      "gi",
    );
    return rest.replace(pattern, (_, described = "", noun = "") => {
      const { tags, form } = lookUp(noun);
      const isApposition =
        /^\p{Lu}/u.test(person) && described !== "" && form !== "s" && (tags.size === 0 || tags.has("NOUN"));
      return isApposition ? described.replace(/(?:,| named)? $/, "") : `${described}someone`;
    });
  }, text);
}
