import { RowError } from "../../../support/errors.js";
import { sum } from "../../../support/numbers.js";
import { excerpt } from "../../../support/text.js";
import { type CarryOver, type CarryOverResult, passesCarryOver } from "../../facts/carry-over.js";
import { type Block, type BlockCalls, listFacts } from "./block-calls.js";
import type { ModelConfig } from "./config.js";
import type { Verdict } from "./replies.js";
import { truncateMiddle } from "./windows.js";

/** Feedback is sent back in the rewrite prompt, so a long one is truncated to save tokens. */
const MAX_FEEDBACK_CHARS = 800;

/** One version of a reasoning block's summary (its memento). `verdict` is the judge model's grade, if it was asked. */
export interface Attempt {
  block: Block;
  memento: string;
  /** The carry-over check: facts that later text needs but the memento lacks, and numbers that it invents. */
  check: CarryOverResult;
  verdict?: Verdict;
}

export interface RefinedMemento extends Attempt {
  /** How often the block's memento was rewritten, whichever version was kept. */
  rewrites: number;
  /** The judge's score of the first version. */
  firstScore?: number;
}

/** Writes each block's memento, then judges and rewrites those that fall short, keeping the best version of each. */
export async function writeMementos(
  blocks: Block[],
  calls: BlockCalls,
  carryOver: CarryOver,
  config: ModelConfig,
): Promise<RefinedMemento[]> {
  const assess = async (assessedBlocks: Block[], mementos: string[]): Promise<Attempt[]> => {
    const attempts = assessedBlocks.map((block, index): Attempt => {
      return { block, memento: mementos[index], check: carryOver.check(block.number - 1, mementos[index]) };
    });
    const judged = attempts.filter(
      ({ check }) => config.judge === "all" || (config.judge === "flagged" && !passesCarryOver(check)),
    );
    for (const [index, verdict] of (await calls.judge(judged)).entries()) judged[index].verdict = verdict;
    return attempts;
  };
  const isGood = ({ check, verdict }: Attempt): boolean =>
    passesCarryOver(check) && (verdict?.score ?? 10) >= config.scoreThreshold;

  const first = await assess(blocks, await calls.compress(blocks));
  const best = first.map((attempt) => ({ ...attempt, rewrites: 0, firstScore: attempt.verdict?.score }));
  // Each round rewrites the latest version, even if it was worse, so that the model has fresh feedback to act on.
  let latest = first;
  for (let round = 0; round < config.maxRewrites; round++) {
    const drafts = latest
      .filter((attempt) => !isGood(attempt))
      .map((attempt) => ({ ...attempt, feedback: formatFeedback(attempt) }));
    const rewritten = drafts.map(({ block }) => block);
    latest = await assess(rewritten, await calls.rewrite(drafts, round));
    for (const attempt of latest) {
      const kept = best[attempt.block.number - 1];
      kept.rewrites++;
      if (isGood(attempt) || rankAttempt(attempt) > rankAttempt(kept))
        Object.assign(kept, { verdict: undefined }, attempt);
    }
  }

  for (const kept of best) requireAcceptable(kept, config.rejectBelow);
  return best;
}

/** Fails the row if the best version of a memento is still too weak. */
function requireAcceptable({ block, verdict, check, rewrites }: RefinedMemento, rejectBelow: number): void {
  const weak = (defect: string): RowError => {
    const remedy =
      "Its replies are stored, so change something: a stronger --rewrite-model, more --max-rewrites, or --reject-below 0.";
    return new RowError("weak_memento", `The best memento of block ${block.number} ${defect}. ${remedy}`);
  };
  if (verdict && verdict.score < rejectBelow)
    throw weak(`scores ${verdict.score} of 10${verdict.feedback && ` ("${excerpt(verdict.feedback)}")`}`);
  // A lone digit may be a count of cases. Any other unknown number that survives a rewrite counts as invented.
  const invented = check.invented.find((number) => number.length > 1);
  if (invented && rewrites > 0 && rejectBelow > 0) throw weak(`holds ${invented}, which the trace does not`);
}

/** Ranks versions: the judge's score minus carry-over penalties. An invented number outweighs any score. */
function rankAttempt({ check, verdict }: Attempt): number {
  const invention = sum(check.invented.map((number) => (number.length > 1 ? 20 : 2)));
  return (verdict?.score ?? 10) - Math.sqrt(check.missing.length) - invention;
}

function formatFeedback({ check, verdict }: Attempt): string {
  const lost = check.missing.map(({ text }) => text);
  return [
    verdict && `Scored ${verdict.score} of 10. ${truncateMiddle(verdict.feedback, MAX_FEEDBACK_CHARS)}`.trim(),
    lost.length > 0 && `Missing, though later reasoning uses them: ${listFacts(lost)}.`,
    check.invented.length > 0 && `Not in the block or before it, so remove: ${listFacts(check.invented)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
