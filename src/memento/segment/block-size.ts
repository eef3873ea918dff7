import { countTokens } from "../../models/tokenizer.js";
import { sum } from "../../support/numbers.js";
import { cutRun } from "../text/split-long-text.js";
import { splitSentences } from "../text/split-sentences.js";
import { segmentCapped } from "./segment.js";

export interface BlockRules {
  lambda: number;
  minTokens: number;
  meanTokens?: [number, number];
  maxSentences?: number;
}

type Range = [first: number, last: number];

const MAX_BLOCK_TOKENS = 4000;

/** The upper size of a block. It gives way only to settings that ask for blocks of about that size. */
export function maxBlockTokens({ minTokens, meanTokens }: BlockRules): number {
  return Math.max(MAX_BLOCK_TOKENS, 2 * (meanTokens?.[1] ?? MAX_BLOCK_TOKENS), 6 * minTokens);
}

/** A trace's sentences, with any that is too long for a block cut into parts. They join to the text. */
export function sentencesForBlocks(text: string, rules: BlockRules): string[] {
  // With this much room, a block that is too large can always be cut into two that reach the least size.
  const longest = maxBlockTokens(rules) - 2 * rules.minTokens;
  return splitSentences(text).flatMap((sentence) => {
    // No character takes more than three tokens.
    if (sentence.length * 3 <= longest) return sentence;
    // The parts are counted, since the time to count one unbroken word grows with the square of its length.
    const parts = cutRun(sentence);
    return sum(parts.map(countTokens)) > longest ? parts : sentence;
  });
}

/** The best blocks, with any that is over the upper size cut again. Undefined where `maxSentences` cannot be met. */
export function boundedBlocks(tokens: number[], scores: number[], rules: BlockRules): Range[] | undefined {
  const largest = maxBlockTokens(rules);
  const within = ([first, last]: Range): Range[] => {
    const sizes = tokens.slice(first, last + 1);
    const size = sum(sizes);
    if (size <= largest) return [[first, last]];
    const mean = Math.min(size, largest) / 2;
    const inner = segmentCapped({
      ...rules,
      tokens: sizes,
      scores: scores.slice(first, last),
      meanTokens: [mean / 2, mean],
    });
    if (!inner || inner.blocks.length === 1) return [[first, last]];
    return inner.blocks.flatMap(([from, to]) => within([first + from, first + to]));
  };
  return segmentCapped({ tokens, scores, ...rules })?.blocks.flatMap(within);
}
