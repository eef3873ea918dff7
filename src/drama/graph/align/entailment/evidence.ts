import { cosineTable, type Vector } from "../../../../models/embeddings/cosines.js";
import { memoized } from "../../../../support/memo.js";
import { HAN, stem, tokenize } from "../../language/words.js";
import type { Story } from "./story.js";

/** Where the other story comes nearest to a claim. */
export interface Evidence {
  /** The index of its nearest claim. */
  claim: number;
  /** The sentences to check the claim against, in their order. */
  sentences: number[];
  /** The highest cosine with any of its claims. */
  cosine: number;
  /** The share of the claim's wording that stands in the nearest sentence, from 0 to 1. */
  overlap: number;
}

export interface EmbeddedStory extends Story {
  /** One for each claim. */
  vectors: Vector[];
}

const WORDING_WEIGHT = 0.3;
const CONTEXT_WEIGHT = 0.3;
const DISTANCE_WEIGHT = 0.2;

/** A text's stems, and the pairs of stems that stand side by side. In Chinese, they are characters. */
export const wordingOf: (text: string) => { words: Set<string>; pairs: Set<string> } = memoized((text) => {
  const words = tokenize(text.toLowerCase())
    .filter((token) => /^[\p{L}\p{N}]/u.test(token))
    .map((word) => (HAN.test(word) ? word : stem(word)));
  return { words: new Set(words), pairs: new Set(words.slice(1).map((word, at) => `${words[at]} ${word}`)) };
});

export function shareIn(part: Set<string>, whole: Set<string>): number {
  let shared = 0;
  for (const item of part) shared += Number(whole.has(item));
  return shared / (part.size || 1);
}

export function findEvidence(story: EmbeddedStory, other: EmbeddedStory): Evidence[] {
  const width = other.claims.length;
  const cosines = cosineTable(story.vectors, other.vectors);
  const likeness = story.claims.map(({ text }, row) =>
    other.claims.map(
      (claim, column) =>
        cosines[row * width + column] + WORDING_WEIGHT * shareIn(wordingOf(text).words, wordingOf(claim.text).words),
    ),
  );
  return story.claims.map((claim, row) => {
    // A short claim, such as "pockets it", is placed by what stands on either side of it.
    const context = (column: number): number =>
      (Math.max(...[-1, 0].map((step) => likeness[row - 1]?.[column + step] ?? 0.5)) +
        Math.max(...[0, 1].map((step) => likeness[row + 1]?.[column + step] ?? 0.5))) /
      2;
    const distance = (column: number): number => Math.abs((row + 0.5) / story.claims.length - (column + 0.5) / width);
    const ranked = likeness[row]
      .map((value, column) => ({
        column,
        score: value + CONTEXT_WEIGHT * context(column) - DISTANCE_WEIGHT * distance(column),
      }))
      .sort((a, b) => b.score - a.score);
    const [best] = ranked;
    const nearest = other.claims[best.column].sentence;
    const sentences = new Set([nearest]);
    for (const { column, score } of ranked.slice(1, 6))
      if (sentences.size < (other.isGraph ? 3 : 2) && score > best.score - (other.isGraph ? 0.25 : 0.12))
        sentences.add(other.claims[column].sentence);
    // The sentence before may say who "she" is.
    if (!other.isGraph && nearest > 0) sentences.add(nearest - 1);
    const [own, theirs] = [story.sentences[claim.sentence], other.sentences[nearest]].map(({ text }) =>
      wordingOf(text),
    );
    return {
      claim: best.column,
      sentences: [...sentences].sort((a, b) => a - b),
      cosine: Math.max(...cosines.subarray(row * width, (row + 1) * width)),
      overlap: Math.max(shareIn(own.pairs, theirs.pairs), shareIn(theirs.pairs, own.pairs)),
    };
  });
}
