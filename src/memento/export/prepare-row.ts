import { isEdited, type RowReview } from "../../datasets/review/decisions.js";
import { reviewSkipReason } from "../../datasets/review/review-filter.js";
import type { Row } from "../../datasets/rows.js";
import { countTokens } from "../../models/tokenizer.js";
import { RowError } from "../../support/errors.js";
import { CarryOver, passesCarryOver } from "../facts/carry-over.js";
import { formatResponse, THINK_END, THINK_START } from "../format.js";
import { traceFingerprint } from "../rows/fingerprint.js";
import { type MementoRow, readMemento } from "../rows/read-memento.js";
import { withEditedMementos } from "../rows/review.js";
import { joinBlocks } from "../traces/memento-shapes.js";
import type { ExportSettings } from "./options.js";

export const PREPARE_MODULE: string = import.meta.url;

/** Picks the settings that `prepareRow` needs. They are sent to worker threads, which cannot take callbacks. */
export function pickFilters(settings: ExportSettings) {
  const { to, control, minScore, minTokens, maxTokens, requireAnswer, requireCarryOver, acceptedOnly } = settings;
  return { to, control, minScore, minTokens, maxTokens, requireAnswer, requireCarryOver, acceptedOnly };
}

type RowFilters = ReturnType<typeof pickFilters>;

/** The control tokens that start or end a turn for Qwen, Phi, Olmo, Llama, Gemma and DeepSeek. */
const TURN_TOKEN =
  /<\|(?:im_(?:start|end|sep)|endoftext|eot_id|(?:start|end)_header_id|end_of_text)\|>|<(?:start|end)_of_turn>|<｜(?:User|Assistant|end▁of▁sentence)｜>/;

export type PreparedRow =
  { skip: string } | { problem: string; response: string; tokens: number; fingerprint: string; isEdited: boolean };

/**
 * Formats one row for export, or names the filter that skips it. `--control` exports a baseline without the mementos
 * (block summaries). The filters still see them, so that both exports have the same rows.
 */
export function prepareRow(row: Row, filters: RowFilters, review?: RowReview): PreparedRow {
  const skip = reviewSkipReason(review, filters.acceptedOnly);
  if (skip) return { skip };
  const memento = withEditedMementos(readTrainable(row), review?.edits ?? {});

  const { problem, blocks, answer } = memento;
  if (filters.requireAnswer && answer === "") return { skip: "no_answer" };
  if (filters.minScore !== undefined && lowestScore(memento) < filters.minScore) return { skip: "low_score" };
  if (filters.requireCarryOver) {
    const blockTexts = blocks.map(({ text }) => text);
    const carryOver = new CarryOver(problem, blockTexts, answer);
    if (!blocks.every(({ summary }, index) => passesCarryOver(carryOver.check(index, summary))))
      return { skip: "carry_over" };
  }
  const texts = [problem, answer, ...blocks.flatMap(({ text, summary }) => [text, summary])];
  // Our TRL trainer looks for control tokens itself, with the model's own tokenizer.
  const found = filters.to !== "trl" && TURN_TOKEN.exec(texts.join("\n"))?.[0];
  if (found)
    throw new RowError(
      "control_token",
      `It holds ${found}, which the model would take for its own control token. Remove that from the text.`,
    );
  // A block adds four delimiters, one token each, and two newlines. The think tags and their newlines add four more.
  const tokens = texts.reduce((total, text) => total + countTokens(text), blocks.length * 6 + 4);
  if (tokens < (filters.minTokens ?? 0)) return { skip: "too_short" };
  if (tokens > (filters.maxTokens ?? tokens)) return { skip: "too_long" };
  return {
    problem,
    response: filters.control ? formatControl(memento) : formatResponse(memento),
    tokens,
    fingerprint: traceFingerprint(problem, blocks),
    isEdited: review !== undefined && isEdited(review),
  };
}

/** Reads a memento row that has a problem, which training needs as the user turn. */
export function readTrainable(row: Row): MementoRow {
  const memento = readMemento(row);
  if (memento.problem.trim() !== "") return memento;
  throw new RowError(
    "no_problem",
    "It has no problem, so there is no user turn. Add a problem field, or build it again from rows that have one.",
  );
}

/** The same reasoning with no mementos. */
export function formatControl({ blocks, answer }: MementoRow): string {
  return `${THINK_START}\n${joinBlocks(blocks).trim()}\n${THINK_END}\n${answer}`;
}

/** A row's lowest judge score, out of 10. An unjudged memento counts as good: `--judge flagged` skips only sound ones. */
function lowestScore({ scores, meanScore, isJudged }: MementoRow): number {
  if (meanScore === undefined && !isJudged) {
    throw new RowError(
      "no_score",
      "--min-score needs judge scores, and it has none. Export the full config of a build with a judge.",
    );
  }
  return scores.reduce<number>((lowest, score) => Math.min(lowest, score ?? lowest), meanScore ?? 10);
}
