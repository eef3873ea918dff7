import { field, firstField, type Row, structured } from "../../datasets/rows.js";
import { RowError } from "../../support/errors.js";
import { BLOCK_START, formatResponse, THINK_END, THINK_START } from "../format.js";
import { readMemento } from "../read-memento.js";
import { findOutputs } from "../traces/find-outputs.js";
import { listedBlocks } from "../traces/memento-shapes.js";
import { problemOf } from "../traces/read-traces.js";
import type { Output, TraceOptions } from "../traces/trace.js";
import type { EvictionSettings } from "./eviction.js";
import { type Curve, replay } from "./replay.js";
import { MARKS, marksOf, tokenCounter } from "./token-counter.js";

export const REPLAY_MODULE: string = import.meta.url;

export interface ReplaySettings extends Pick<TraceOptions, "problemField" | "responseField"> {
  eviction: EvictionSettings;
  /** The path of a `tokenizer.json`. */
  tokenizer: string | undefined;
}

export interface Replayed {
  curve: Curve;
  hasBlocks: boolean;
}

/** Replays each response of a row, however ill-formed: a model's own output is replayed as it would have run. */
export async function replayRow(row: Row, settings: ReplaySettings): Promise<Replayed[]> {
  const counter = await tokenCounter(settings.tokenizer);
  const { texts, problem } = responsesOf(row, settings);
  // A server's own count includes the chat template.
  const counted = Number(
    firstField(row, ["usage.prompt_tokens", "response.body.usage.prompt_tokens", "response.usage.prompt_tokens"])
      ?.value,
  );
  const promptTokens = Number.isSafeInteger(counted) && counted >= 0 ? counted : marksOf(problem, counter).length;
  return texts.map((text, index) => {
    // A model may spell a text with other tokens than its tokenizer would.
    const ids =
      counter.delimiterIds &&
      structured(field(row, `choices.${index}.token_ids`) ?? (texts.length === 1 && field(row, "token_ids")));
    const marks = marksOf(Array.isArray(ids) ? ids.map(Number) : text, counter);
    if (marks.length === 0) throw new RowError("empty_response", "It has an empty response. Remove the row.");
    return {
      curve: replay(promptTokens, marks, MARKS, settings.eviction),
      hasBlocks: marks.includes(MARKS.blockStart),
    };
  });
}

function responsesOf(row: Row, options: ReplaySettings): { texts: string[]; problem: string } {
  const { outputs, context } = findOutputs(row, options);
  const texts = outputs.map(textOf);
  const isListed = !options.responseField && !texts.some((text) => text.includes(BLOCK_START)) && listedBlocks(row);
  return {
    texts: isListed ? [formatResponse(readMemento(row))] : texts,
    problem: problemOf(row, context, options.problemField).problem,
  };
}

function textOf({ text = "", thinking, answer }: Output): string {
  if (thinking === undefined) return text;
  if (thinking.includes(THINK_END)) return thinking;
  return `${thinking.includes(THINK_START) ? "" : `${THINK_START}\n`}${thinking}${answer ? `\n${THINK_END}\n${answer}` : ""}`;
}
