import { wordSet } from "../../language/words.js";
import { lookUp } from "./lexicon.js";
import { type Retold, spokenName } from "./participants.js";
import type { Token } from "./tokens.js";
import { PARTICLES, REPORTING_VERBS } from "./vocabulary.js";

const GOALS = wordSet("to into onto toward towards from out off");
/** They say next to nothing without the phrase after them. */
const LIGHT_VERBS = wordSet(
  "be go get come move take make give have do turn keep head run walk step look lie lean hang",
);
const PLACING_VERBS = wordSet("put set place lay");
const DENIAL_OR_QUOTE = /^(?:not|no|never|without)$|^"/;

/**
 * What follows a verb, less the phrases of place and manner. Left in, they outweigh the verb in an embedding, and
 * "kneels on the kitchen floor" reads as "dances on the kitchen floor".
 */
export function gist({ words, breaks, characters }: Retold, verb: Token): string[] {
  if (REPORTING_VERBS.has(verb.lemma)) return words;
  const names = new Set(characters.map(spokenName));
  const [core, ...phrases] = [0, ...breaks].map((start, at) => words.slice(start, breaks[at]));
  const isIncomplete =
    PLACING_VERBS.has(verb.lemma) || (LIGHT_VERBS.has(verb.lemma) && core.every((word) => PARTICLES.has(word)));
  const isKept = (phrase: string[], at: number): boolean =>
    phrase.some((word) => names.has(word) || DENIAL_OR_QUOTE.test(word)) ||
    (phrase[0] === "to" && lookUp(phrase[1] ?? "").form === "base") ||
    (at === 0 && (isIncomplete || GOALS.has(phrase[0])));
  // "Out" goes on into "from the cave", and "to get" into "off the bus".
  const goesOn = (phrase: string[] = []): boolean =>
    phrase.length === 1 || (phrase.length === 2 && phrase[0] === "to" && LIGHT_VERBS.has(phrase[1]));
  const kept = phrases.filter(
    (phrase, at) => isKept(phrase, at) || (goesOn(phrases[at - 1]) && isKept(phrases[at - 1], at - 1)),
  );
  return [...core, ...kept.flat()];
}
