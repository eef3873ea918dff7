import type { AskModel } from "../../jobs/calls/model-query.js";
import { countTokens } from "../../models/tokenizer.js";
import { RowError } from "../../support/errors.js";
import { sum } from "../../support/numbers.js";
import { CarryOver } from "../facts/carry-over.js";
import { type BlockMeasure, measureBlock } from "../rows/statistics.js";
import { type BlockRules, findBoundedBlocks, maxBlockTokens, sentencesForBlocks } from "../segment/block-size.js";
import { extractMemento } from "../summarise/builtin/extract-memento.js";
import { scoreGaps } from "../summarise/builtin/score-gaps.js";
import { type Block, BlockCalls } from "../summarise/model/block-calls.js";
import type { ModelConfig } from "../summarise/model/config.js";
import { type RefinedMemento, writeMementos } from "../summarise/model/refine.js";
import { scoreWithModel } from "../summarise/model/score.js";
import type { Trace } from "../traces/trace.js";

export interface MapConfig {
  segmentation: BlockRules;
  /** The model stages' settings. Absent when the built-in methods run. */
  modelConfig?: ModelConfig;
}

export interface BuiltBlock extends BlockMeasure, Pick<RefinedMemento, "verdict" | "firstScore" | "rewrites"> {
  /** The block's first and last sentence. */
  range: [number, number];
  summary: string;
}

/** The stored result for one trace. It has sentence lengths, so that the text is not stored twice. */
export interface BuiltTrace {
  sentenceLengths: number[];
  /** The rating of the gap after each sentence, as a place to end a block. */
  scores: number[];
  blocks: BuiltBlock[];
}

export const TRACE_MAP = { module: import.meta.url, run: mapTrace };

/** Whether no block is too large. A result that an older version stored may fail this, and is then computed again. */
export function fitsBlockSize({ blocks }: BuiltTrace, rules: BlockRules): boolean {
  return blocks.every(({ tokens }) => tokens <= maxBlockTokens(rules));
}

/** Cuts one reasoning trace into blocks at its best sentence gaps, then writes and checks each one's memento (summary). */
export async function mapTrace(
  trace: Trace,
  { segmentation, modelConfig }: MapConfig,
  ask?: AskModel,
): Promise<BuiltTrace> {
  const sentences = sentencesForBlocks(trace.thinking, segmentation);
  // A trailing space is counted with the next word, as the tokenizer does, so that the counts add up to a block's.
  const tokens = sentences.map((sentence, index) =>
    countTokens((sentences[index - 1]?.endsWith(" ") ? " " : "") + sentence.replace(/ $/, "")),
  );
  let scores = scoreGaps(sentences);
  const findBlockRanges = (): [number, number][] => {
    const blocks = findBoundedBlocks(tokens, scores, segmentation);
    if (blocks) return blocks;
    const { maxSentences, minTokens } = segmentation;
    const remedy = "Raise --max-block-size or lower --min-block-tokens.";
    throw new RowError(
      "cannot_segment",
      `No blocks of at most ${maxSentences} sentences all reach ${minTokens} tokens. ${remedy}`,
    );
  };
  // Segment with the built-in scores first, so that impossible limits fail before any model call is paid for.
  let ranges = findBlockRanges();
  if (ask && modelConfig?.models.score && sum(tokens) >= 2 * Math.max(segmentation.minTokens, 1)) {
    scores = await scoreWithModel(
      { sentences, tokens, builtinScores: scores },
      modelConfig.models.score,
      modelConfig,
      ask,
    );
    ranges = findBlockRanges();
  }

  const texts = ranges.map(([first, last]) => sentences.slice(first, last + 1).join(""));
  const carryOver = new CarryOver(trace.problem, texts, trace.answer);
  const blocks = ranges.map(([first, last], index): Block => {
    const keep = modelConfig ? carryOver.factsToKeep(index) : [];
    return { number: index + 1, text: texts[index], tokens: sum(tokens.slice(first, last + 1)), keep };
  });
  const withBuiltinMemento = (block: Block, index: number): RefinedMemento => {
    const memento = extractMemento(block.text, block.tokens, carryOver.reused[index]);
    return { block, memento, check: carryOver.check(index, memento), rewrites: 0 };
  };
  const mementos =
    ask && modelConfig
      ? await writeMementos(blocks, new BlockCalls(trace.problem, modelConfig, ask), carryOver, modelConfig)
      : blocks.map(withBuiltinMemento);

  return {
    sentenceLengths: sentences.map(({ length }) => length),
    scores,
    blocks: mementos.map(({ block, memento, check, ...refinement }, index) => ({
      ...measureBlock({ text: block.text, summary: memento }, block.tokens, carryOver.required(index), check),
      range: ranges[index],
      summary: memento,
      ...refinement,
    })),
  };
}
