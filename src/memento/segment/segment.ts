import { RecapkitError } from "../../support/errors.js";
import { additivePass, type Edges, type SegmentProblem } from "./additive-pass.js";
import { PartitionSearch } from "./search.js";

export interface SegmentInput {
  /** The number of tokens in each sentence. */
  tokens: number[];
  /** `scores[i]` rates the gap after sentence i. One after the last sentence is allowed, and ignored. */
  scores: number[];
  /** The weight of uneven block sizes; 0.5 by default. */
  lambda?: number;
  /** The fewest tokens in a block; 200 by default. A shorter trace is one block. */
  minTokens?: number;
  /** Bounds on the mean block size. Where no partition meets them, the nearest block count is used. */
  meanTokens?: [number, number];
}

export interface Segmentation {
  /** First and last sentence of each block, both inclusive. */
  blocks: [number, number][];
  objective: number;
}

/**
 * Cuts a trace into the blocks that maximise `(sum of cut scores) / blocks - lambda * CV(block sizes)`.
 *
 * @example segment({ tokens: [250, 30, 220], scores: [3, 0] }).blocks // [[0, 0], [1, 2]]
 */
export function segment(input: SegmentInput): Segmentation {
  const { tokens, scores, lambda = 0.5, minTokens = 200, meanTokens } = input;
  const isAmount = (value: number): boolean => Number.isFinite(value) && value >= 0;
  const rules: [holds: boolean, rule: string][] = [
    [tokens.every(isAmount), "tokens must be numbers of 0 or more"],
    [scores.every(Number.isFinite), "scores must be finite numbers"],
    [[0, 1].includes(tokens.length - scores.length), `${tokens.length} sentences need one score for each gap`],
    [isAmount(lambda) && isAmount(minTokens), "lambda and minTokens must be numbers of 0 or more"],
    [!meanTokens || (isAmount(meanTokens[0]) && meanTokens[0] <= meanTokens[1]), "meanTokens must be [low, high]"],
  ];
  const broken = rules.find(([holds]) => !holds);
  if (broken) throw new RecapkitError("bad_option", `segment: ${broken[1]}.`);
  // With no cap on sentences, one block is always possible.
  return segmentCapped({ tokens, scores, lambda, minTokens, meanTokens }) as Segmentation;
}

/** `segment` without validation, and with a cap on the sentences in a block. Undefined if the cap cannot be met. */
export function segmentCapped(
  input: SegmentInput & { lambda: number; minTokens: number; maxSentences?: number },
): Segmentation | undefined {
  const { tokens, lambda, minTokens, meanTokens, maxSentences = Number.POSITIVE_INFINITY } = input;
  if (tokens.length === 0) return { blocks: [], objective: 0 };
  const prefix = new Float64Array(tokens.length + 1);
  for (let index = 0; index < tokens.length; index++) prefix[index + 1] = prefix[index] + tokens[index];
  const total = prefix[tokens.length];
  if (total < minTokens) {
    return tokens.length > maxSentences ? undefined : { blocks: [[0, tokens.length - 1]], objective: 0 };
  }
  const scores = new Float64Array(tokens.length);
  scores.set(input.scores.slice(0, tokens.length - 1));
  const problem: SegmentProblem = { prefix, scores, minTokens, maxSentences: Math.min(maxSentences, tokens.length) };

  // With no scores, a penalty or a reward for each block gives the partitions with the fewest and the most blocks.
  const unscored = { ...problem, scores: new Float64Array(tokens.length) };
  const [coarsest, finest] = [1, -1].map((nu) => additivePass(unscored, { mu: 0, centre: 0, nu }));
  if (coarsest.value === Number.NEGATIVE_INFINITY) return undefined;
  const extremes: [Edges, Edges] = [coarsest.edges, finest.edges];

  const search = new PartitionSearch(problem, lambda, extremes, blockCounts(total, extremes, meanTokens));
  search.run();
  const { edges, objective } = search.best;
  return { blocks: edges.slice(1).map((end, index) => [edges[index], end - 1]), objective };
}

function blockCounts(total: number, [coarsest, finest]: [Edges, Edges], mean?: [number, number]): [number, number] {
  const feasible = (count: number): number => Math.min(Math.max(count, coarsest.length - 1), finest.length - 1);
  const [low, high] = mean && total > 0 ? mean : [0, Number.POSITIVE_INFINITY];
  const fewest = feasible(Math.ceil(total / high));
  const most = feasible(low > 0 ? Math.floor(total / low) : Number.POSITIVE_INFINITY);
  // A narrow range can fall between two counts; then both are allowed.
  return fewest <= most ? [fewest, most] : [most, fewest];
}
