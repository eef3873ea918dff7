import { countTokens } from "../../models/tokenizer.js";
import { sum } from "../../support/numbers.js";
import { splitLongText } from "../text/split-long-text.js";
import { splitSentences } from "../text/split-sentences.js";
import { segmentCapped } from "./segment.js";

/** How to cut a trace into blocks. `lambda` penalises uneven sizes, and `meanTokens` bounds the mean block size. */
export interface BlockRules {
  lambda: number;
  minTokens: number;
  meanTokens?: [number, number];
  maxSentences?: number;
}

type Range = [first: number, last: number];

const MAX_BLOCK_TOKENS = 4000;

/** The most tokens in a block. It is raised above `MAX_BLOCK_TOKENS` only when the settings ask for larger blocks. */
export function maxBlockTokens({ minTokens, meanTokens }: BlockRules): number {
  return Math.max(MAX_BLOCK_TOKENS, 2 * (meanTokens?.[1] ?? MAX_BLOCK_TOKENS), 6 * minTokens);
}

/** Splits a trace into sentences, and splits again any that is too long for a block. They join back to the text. */
export function sentencesForBlocks(text: string, rules: BlockRules): string[] {
  // With no sentence longer than this, an oversized block can always be split into two that both reach `minTokens`.
  const longest = maxBlockTokens(rules) - 2 * rules.minTokens;
  return splitSentences(text).flatMap((sentence) => {
    // No character takes more than three tokens.
    if (sentence.length * 3 <= longest) return sentence;
    // Count the parts and not the whole, since tokenizing one unbroken word takes quadratic time.
    const parts = splitLongText(sentence);
    return sum(parts.map(countTokens)) > longest ? parts : sentence;
  });
}

/** Finds the best blocks, and splits any that exceeds `maxBlockTokens`. Undefined if `maxSentences` cannot be met. */
export function findBoundedBlocks(tokens: number[], scores: number[], rules: BlockRules): Range[] | undefined {
  const largest = maxBlockTokens(rules);
  const splitIfLarge = ([first, last]: Range): Range[] => {
    const sizes = tokens.slice(first, last + 1);
    if (sum(sizes) <= largest) return [[first, last]];
    const meanTokens: [number, number] = [largest / 4, largest / 2];
    const inner = segmentCapped({ ...rules, tokens: sizes, scores: scores.slice(first, last), meanTokens });
    if (!inner || inner.blocks.length === 1) return [[first, last]];
    return inner.blocks.flatMap(([from, to]) => splitIfLarge([first + from, first + to]));
  };
  return segmentCapped({ tokens, scores, ...rules })?.blocks.flatMap(splitIfLarge);
}
