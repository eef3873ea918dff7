import { memoized } from "../../support/memo.js";
import { ARTICLES, LINKING_WORDS, stem, tokenize, wordSet } from "./words.js";

/** The stems of a masked sentence's content words. The first is taken for its verb. */
export type Frame = readonly string[];

const FILLERS = wordSet(
  `he him his it its they them their is are was were be been being has have had do does did not doesn't didn't never then
  also now 's 他 和 与 把 被 将 的 了 着 在 向 朝 对 给 从 用 一 东 西 们 地`,
);

export const readFrame: (sentence: string) => Frame = memoized((sentence) =>
  tokenize(sentence)
    .filter(
      (word) =>
        /\p{L}/u.test(word) &&
        !FILLERS.has(word) &&
        !ARTICLES.has(word) &&
        !LINKING_WORDS.has(word) &&
        !/.{4}ly$/.test(word),
    )
    .map(stem),
);

/** The share of two sentences that is the same words around another verb; 0 if either has the other's verb. */
export function sharedAroundVerb(a: Frame, b: Frame): number {
  if (a.length === 0 || b.length === 0 || a.includes(b[0]) || b.includes(a[0])) return 0;
  let shared = 0;
  for (const word of a) shared += Number(b.includes(word));
  return Math.min(shared, b.length) / Math.max(a.length, b.length);
}
