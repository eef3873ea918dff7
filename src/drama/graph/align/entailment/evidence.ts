import { cosineTable, type Vector } from "../../../../models/embeddings/cosines.js";
import { memoized } from "../../../../support/memo.js";
import { HAN, PRONOUN, stem, tokenize } from "../../language/words.js";
import type { Thresholds } from "../thresholds.js";
import type { Story } from "./story.js";

/** Where the other story comes nearest to a claim. Likeness only proposes this, and earns no credit. */
export interface Evidence {
  /** The index of its nearest claim. */
  claim: number;
  /** The sentences to check the claim against, in their order. */
  sentences: number[];
  /** The highest cosine with any of its claims. */
  cosine: number;
  /** How much of their wording the claim's sentence and the nearest one share, from 0 to 1. */
  overlap: number;
}

export interface EmbeddedStory extends Story {
  /** One for each claim. */
  vectors: Vector[];
}

/** Beside the cosine, what counts in choosing the nearest claim. */
const WEIGHTS = { wording: 0.4, context: 0.3, distance: 0.2 };
/** How many sentences may be evidence, and how far behind the nearest they may rank. A graph's are short. */
const SPREAD = { caption: { sentences: 2, margin: 0.12 }, graph: { sentences: 3, margin: 0.25 } };
/** The likeness of a neighbour that is not there, at either end of a story. */
const MIDDLING = 0.5;

/** A text's stems, and the pairs of stems that stand side by side. In Chinese, they are characters. */
export const wordingOf: (text: string) => { words: Set<string>; pairs: Set<string> } = memoized((text) => {
  const words = tokenize(text.toLowerCase())
    .filter((token) => /^[\p{L}\p{N}]/u.test(token))
    .map((word) => (HAN.test(word) ? word : stem(word)));
  return { words: new Set(words), pairs: new Set(words.slice(1).map((word, at) => `${words[at]} ${word}`)) };
});

/** Finds the evidence for each of a story's claims. */
export function findEvidence(story: EmbeddedStory, other: EmbeddedStory): Evidence[] {
  const [height, width] = [story.claims.length, other.claims.length];
  const cosines = cosineTable(story.vectors, other.vectors);
  const likeness = sharedWording(story, other).map((shared, at) => cosines[at] + WEIGHTS.wording * shared);
  const near = (row: number, column: number): number =>
    row < 0 || row >= height || column < 0 || column >= width ? MIDDLING : likeness[row * width + column];
  const names = [...story.cast, ...other.cast].flatMap(({ name }) => (name && HAN.test(name) ? [name] : []));
  const spread = other.isGraph ? SPREAD.graph : SPREAD.caption;
  return story.claims.map((claim, row) => {
    const own = story.sentences[claim.sentence].text;
    const scores = other.claims.map(({ sentence, text }, column) => {
      // A short claim, such as "pockets it", is placed by what stands on either side of it.
      const before = Math.max(near(row - 1, column - 1), near(row - 1, column));
      const after = Math.max(near(row + 1, column), near(row + 1, column + 1));
      const distance = Math.abs((row + 0.5) / height - (column + 0.5) / width);
      const isCopy = text === claim.text && other.sentences[sentence].text === own;
      return (
        near(row, column) + (WEIGHTS.context * (before + after)) / 2 - WEIGHTS.distance * distance + Number(isCopy)
      );
    });
    const columns = highest(scores, spread.margin);
    const close = columns.map((column) => other.claims[column].sentence);
    const sentences = new Set([...new Set(close)].slice(0, spread.sentences));
    const nearest = other.sentences[close[0]].text;
    // The sentence before may say who "she" is.
    if (!other.isGraph && close[0] > 0 && PRONOUN.test(nearest)) sentences.add(close[0] - 1);
    return {
      claim: columns[0],
      sentences: [...sentences].sort((a, b) => a - b),
      cosine: Math.max(...cosines.subarray(row * width, (row + 1) * width)),
      overlap: callsSomeoneOtherwise(own, nearest, names)
        ? 0
        : overlapOf(wordingOf(own).pairs, wordingOf(nearest).pairs),
    };
  });
}

/** The indices of the scores that are within `margin` of the highest, from the highest down. */
function highest(scores: number[], margin: number): number[] {
  const least = scores.reduce((most, score) => Math.max(most, score)) - margin;
  const indices: number[] = [];
  for (let at = 0; at < scores.length; at++) if (scores[at] > least) indices.push(at);
  return indices.sort((a, b) => scores[b] - scores[a]);
}

/** A claim's highest cosine, on the scale of English sentences. */
export function shiftedCosine({ cosine }: Evidence, claim: string, { chineseShift }: Thresholds): number {
  return cosine - (HAN.test(claim) ? chineseShift : 0);
}

/** The share of each claim's words that each of the other story's claims has, in row-major order. Rare words count more. */
function sharedWording(story: Story, other: Story): Float64Array {
  const width = other.claims.length;
  const columnsWith = new Map<string, number[]>();
  for (const [column, { text }] of other.claims.entries())
    for (const word of wordingOf(text).words) if (!columnsWith.get(word)?.push(column)) columnsWith.set(word, [column]);
  const table = new Float64Array(story.claims.length * width);
  for (const [row, { text }] of story.claims.entries()) {
    const found = [...wordingOf(text).words].map((word) => columnsWith.get(word) ?? []);
    const total = found.reduce((weight, columns) => weight + 1 / (columns.length || 1), 0);
    for (const columns of found)
      for (const column of columns) table[row * width + column] += 1 / columns.length / total;
  }
  return table;
}

/**
 * Whether one sentence lacks a name that the other has, and has no name in its place. The multilingual classifier takes
 * 师父 and the master's name for two people, so such Chinese sentences do not count as worded alike.
 */
function callsSomeoneOtherwise(a: string, b: string, names: string[]): boolean {
  const hasOwnName = (one: string, other: string): boolean =>
    names.some((name) => one.includes(name) && !other.includes(name));
  return hasOwnName(a, b) !== hasOwnName(b, a);
}

function overlapOf(a: Set<string>, b: Set<string>): number {
  return [...a].filter((item) => b.has(item)).length / (Math.min(a.size, b.size) || 1);
}
