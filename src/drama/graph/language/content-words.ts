import { memoized } from "../../../support/memo.js";
import { ARTICLES, LINKING_WORDS, stem, tokenize, wordSet } from "./words.js";

export interface Frame {
  /** The stems of a masked sentence's content words. The first is taken for its verb. */
  words: Set<string>;
  verb: string | undefined;
  /** The verbs that follow an "and". */
  furtherVerbs: string[];
}

/** Enough for any sentence that an embedder reads to its end. */
const MOST_WORDS = 128;

const FILLERS = wordSet(
  `he him his it its they them their is are was were be been being has have had do does did not doesn't didn't never then
  also now 's 他 和 与 把 被 将 的 了 着 在 向 朝 对 给 从 用 一 东 西 们 地`,
);

export const readFrame: (sentence: string) => Frame = memoized((sentence) => {
  const tokens = tokenize(sentence).slice(0, MOST_WORDS);
  const isContent = (word: string): boolean =>
    /\p{L}/u.test(word) &&
    !FILLERS.has(word) &&
    !ARTICLES.has(word) &&
    !LINKING_WORDS.has(word) &&
    !/.{4}ly$/.test(word);
  const stems = tokens.filter(isContent).map(stem);
  const isFurtherVerb = (word: string, at: number): boolean =>
    isContent(word) && (tokens[at - 1] === "并" || (/^(?:and|then)$/.test(tokens[at - 1]) && /[^s]s$/.test(word)));
  return { words: new Set(stems), verb: stems[0], furtherVerbs: tokens.filter(isFurtherVerb).map(stem) };
});

/** The share of two texts' words that both have. */
export function sharedShare(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let shared = 0;
  for (const word of a) shared += Number(b.has(word));
  return shared / Math.max(a.size, b.size, 1);
}

/** The share of two sentences that is the same words around another verb; 0 if either has the other's verb. */
export function sharedAroundVerb(a: Frame, b: Frame): number {
  if (a.words.has(b.verb ?? "") || b.words.has(a.verb ?? "")) return 0;
  // With nothing else beside the verbs, the pronouns are half of "he slaps him" and "he shoots him".
  return a.words.size === 1 && b.words.size === 1 ? 0.5 : sharedShare(a.words, b.words);
}

/** How many actions `longer` adds to all that `shorter` says, as "slaps and stabs" does to "slaps". */
export function addedActions(longer: Frame, shorter: Frame): number {
  if (longer.furtherVerbs.length <= shorter.furtherVerbs.length) return 0;
  const holdsAll = [...shorter.words].every((word) => longer.words.has(word));
  return holdsAll ? longer.furtherVerbs.length - shorter.furtherVerbs.length : 0;
}
