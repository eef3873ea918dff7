import { field, type Row } from "../../datasets/rows.js";
import { ratio, sum } from "../../support/numbers.js";
import { THINK_END, THINK_START } from "../format.js";
import type { Trace } from "../traces/trace.js";

/** The output file of Microsoft's Memento pipeline. `memento build` can write it, and every command can read it. */
export const PIPELINE_FILE = "pipeline_results.jsonl";

/** The pipeline keeps one judge score for a row, the mean over its mementos, in this field. */
export const MEAN_SCORE_FIELD = "avg_final_score";

/** What the pipeline stores as a memento when a call fails. Some API gateways reply with such text too. */
const ERROR_PLACEHOLDER =
  /^\W{0,3}(?:error(?: code)?: ?(?:\d{3}\b|.{0,40}\b(?:time(?:d )?out|upstream|API|request|server|connection|rate limit))|(?:summari[sz]ation|summary|refinement)(?: generation)? (?:failed|missing|unavailable)|(?:no|missing) summary\b|failed to (?:summari[sz]e|generate|parse))/i;

export function isErrorMessage(memento: string): boolean {
  return ERROR_PLACEHOLDER.test(memento);
}

/** The pipeline's rows have no problem unless it ran with `--include-problem`. */
export function isPipelineRow(row: Row): boolean {
  return field(row, "task_id") !== undefined;
}

/** Converts a row of the dataset's `full` config to a line of the pipeline's file. */
export function toPipelineRow(full: Row, { thinking, answer }: Trace): Row {
  const { sentences, blocks } = full as Record<string, unknown[]>;
  const scores = full.judge_scores as number[];
  return {
    task_id: full.id,
    sentences,
    blocks,
    block_summaries: full.block_summaries,
    boundary_scores: full.boundary_scores,
    [MEAN_SCORE_FIELD]: ratio(sum(scores), scores.length),
    problem: full.problem,
    num_sentences: sentences.length,
    num_blocks: blocks.length,
    domain: full.domain,
    source: full.source,
    difficulty: full.difficulty,
    think_suffix: answer,
    original_cot: `${THINK_START}${thinking}${THINK_END}${answer && `\n\n${answer}`}`,
  };
}
