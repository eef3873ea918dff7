import type { PlannedCall } from "../../../jobs/job.js";
import { countTokens, estimateTokens } from "../../../models/tokenizer.js";
import type { Trace } from "../../traces/trace.js";
import { MAX_PROBLEM_CHARS } from "./block-calls.js";
import { type ModelConfig, STAGES, type Stage } from "./config.js";
import { CONTEXT_SHARE } from "./windows.js";

/** From the OpenMementos dataset: a reasoning block's size, its summary's share of that, and the judge's fail rates. */
const BLOCK_TOKENS = 1150;
const MEMENTO_SHARE = 0.18;
const DRAFT_FAIL_RATE = 0.72;
const REWRITE_FAIL_RATE = 0.11;
/** The assumed share of first drafts that are flagged for losing a needed fact or inventing a number. */
const FLAGGED_RATE = 0.15;
/** Measured for the stage that rates cut points: its prompt's size relative to the trace, and the points' spacing. */
const SCORED_SHARE = 0.9;
const TOKENS_PER_CUT_POINT = 55;
const VERDICT_TOKENS = 60;

/** Returns a function that predicts a trace's model calls and their tokens, for `--estimate`. */
export function callEstimator(config: ModelConfig): (trace: Trace) => PlannedCall[] {
  const { prompts, models } = config;
  const instructionTokens = (stage: Stage): number =>
    countTokens(stage === "score" ? prompts.score : prompts.system + prompts[stage]);
  const fixed = Object.fromEntries(STAGES.map((stage) => [stage, instructionTokens(stage)]));

  return ({ problem, thinking }) => {
    const tokens = estimateTokens(thinking);
    const problemTokens = estimateTokens(problem.slice(0, MAX_PROBLEM_CHARS));
    const blocks = Math.max(1, Math.round(tokens / BLOCK_TOKENS));
    const planned: PlannedCall[] = [];
    // `share` is the fraction of blocks that the stage sees. `prompt` and `completion` are the tokens for all blocks.
    const add = (stage: Stage, share: number, prompt: number, completion: number): void => {
      const model = models[stage];
      if (!model || share === 0) return;
      const windows = Math.ceil((share * (prompt + completion)) / (config.contextTokens * CONTEXT_SHARE));
      const calls = (1 - (1 - share) ** blocks) * Math.max(1, windows);
      const overhead = calls * (fixed[stage] + (stage === "score" ? 0 : problemTokens));
      const usage = { prompt: share * prompt + overhead, cached: 0, completion: share * completion };
      planned.push({ stage, model, calls, usage });
    };
    const mementoTokens = tokens * MEMENTO_SHARE + blocks * 10;
    const judge = (share: number): void =>
      add("judge", share, tokens + mementoTokens + blocks * 10, blocks * VERDICT_TOKENS);

    for (let pass = 0; pass < config.scoringPasses; pass++)
      add("score", 1, tokens * SCORED_SHARE, (4 * tokens) / TOKENS_PER_CUT_POINT);
    add("compress", 1, tokens + blocks * 30, mementoTokens);
    let failing = config.judge === "all" ? DRAFT_FAIL_RATE : FLAGGED_RATE;
    judge({ all: 1, flagged: failing, none: 0 }[config.judge]);
    for (let round = 0; round < config.maxRewrites; round++) {
      add("rewrite", failing, tokens + mementoTokens + blocks * 80, mementoTokens);
      judge({ all: failing, flagged: failing * REWRITE_FAIL_RATE, none: 0 }[config.judge]);
      failing *= REWRITE_FAIL_RATE;
    }
    return planned;
  };
}
