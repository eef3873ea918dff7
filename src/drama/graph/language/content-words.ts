import { memoized } from "../../../support/memo.js";
import { ARTICLES, LINKING_WORDS, stem, tokenize, wordSet } from "./words.js";

/** The content words of an event's sentence, in which names have been replaced by pronouns. */
export interface ContentWords {
  /** Stems. The first one is assumed to be the verb. */
  words: Set<string>;
  verb: string | undefined;
  /** Any more verbs that follow "and" or "then". */
  secondaryVerbs: string[];
}

/** An embedder truncates a sentence at about this length anyway. */
const MAX_WORDS = 128;

const STOP_WORDS = wordSet(
  `he him his it its they them their is are was were be been being has have had do does did not doesn't didn't never then
  also now 's 他 和 与 把 被 将 的 了 着 在 向 朝 对 给 从 用 一 东 西 们 地`,
);

export const findContentWords: (sentence: string) => ContentWords = memoized((sentence) => {
  const tokens = tokenize(sentence).slice(0, MAX_WORDS);
  const isContent = (word: string): boolean =>
    /\p{L}/u.test(word) &&
    !STOP_WORDS.has(word) &&
    !ARTICLES.has(word) &&
    !LINKING_WORDS.has(word) &&
    !/.{4}ly$/.test(word);
  const stems = tokens.filter(isContent).map(stem);
  const isFurtherVerb = (word: string, at: number): boolean =>
    isContent(word) && (tokens[at - 1] === "并" || (/^(?:and|then)$/.test(tokens[at - 1]) && /[^s]s$/.test(word)));
  return { words: new Set(stems), verb: stems[0], secondaryVerbs: tokens.filter(isFurtherVerb).map(stem) };
});

/** The number of words in both sets, as a fraction of the larger set. */
export function wordOverlap(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let shared = 0;
  for (const word of a) shared += Number(b.has(word));
  return shared / Math.max(a.size, b.size, 1);
}

/** The word overlap of two sentences whose verbs differ. It is 0 if either sentence contains the other's verb. */
export function overlapBesidesVerb(a: ContentWords, b: ContentWords): number {
  if (a.words.has(b.verb ?? "") || b.words.has(a.verb ?? "")) return 0;
  // "He slaps him" and "he shoots him" have only their verbs as content words, but still share their pronouns.
  return a.words.size === 1 && b.words.size === 1 ? 0.5 : wordOverlap(a.words, b.words);
}

/** How many actions `longer` adds to everything in `shorter`: 1 for "slaps and stabs" against "slaps". */
export function addedActions(longer: ContentWords, shorter: ContentWords): number {
  if (longer.secondaryVerbs.length <= shorter.secondaryVerbs.length) return 0;
  const containsAll = [...shorter.words].every((word) => longer.words.has(word));
  return containsAll ? longer.secondaryVerbs.length - shorter.secondaryVerbs.length : 0;
}
