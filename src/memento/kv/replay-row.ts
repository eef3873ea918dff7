import { z } from "zod";
import { field, isRow, parseIfJson, type Row } from "../../datasets/rows.js";
import type { EvictionSettings } from "../decode/eviction/eviction.js";
import { DEFAULT_EVICTION, evictionOptions, withEviction } from "../decode/eviction/eviction-options.js";
import { BLOCK_START, formatResponse, THINK_END, THINK_START } from "../format.js";
import { readMemento } from "../rows/read-memento.js";
import { findOutputs } from "../traces/find-outputs.js";
import { readBlockColumns } from "../traces/memento-shapes.js";
import { readProblemText } from "../traces/read-traces.js";
import type { Output } from "../traces/trace.js";
import type { TraceOptions } from "../traces/trace-options.js";
import { type Curve, replay } from "./replay.js";
import { loadTokenCounter, REPLAY_DELIMITERS, toReplayTokens } from "./token-counter.js";

export const REPLAY_MODULE: string = import.meta.url;

export interface ReplaySettings extends Pick<TraceOptions, "problemField" | "responseField"> {
  eviction: Partial<EvictionSettings>;
  /** The path of a `tokenizer.json`. */
  tokenizer: string | undefined;
}

/** Computes the KV cache size over time (`curve`) for each response of a row, malformed or not, without running a model. */
export async function replayRow(row: Row, settings: ReplaySettings): Promise<{ curve: Curve; hasBlocks: boolean }[]> {
  const counter = await loadTokenCounter(settings.tokenizer);
  const { texts, problem } = readResponses(row, settings);
  const reply = [field(row, "response.body"), field(row, "response")].find((value) => field(value, "choices")) ?? row;
  const eviction = withEviction(DEFAULT_EVICTION, recordedEviction(row), settings.eviction);
  // Prefer the server's count of prompt tokens, which includes the chat template.
  const serverCount = Number(field(reply, "usage.prompt_tokens"));
  const promptTokens =
    Number.isSafeInteger(serverCount) && serverCount >= 0 ? serverCount : toReplayTokens(problem, counter).length;
  return texts.map((text, index) => {
    const idsAt = (name: string): number[] | undefined => {
      const ids = parseIfJson(field(reply, `choices.${index}.${name}`) ?? (texts.length === 1 && field(reply, name)));
      return Array.isArray(ids) ? ids.map(Number) : undefined;
    };
    // Prefer saved ids, as re-tokenizing may differ. If they lack our block-start id, they may be from another tokenizer.
    const ids = idsAt("token_ids");
    const tokens = toReplayTokens(ids?.includes(counter.delimiterIds?.[0] ?? -1) ? ids : text, counter);
    return {
      curve: replay(idsAt("prompt_token_ids")?.length ?? promptTokens, tokens, REPLAY_DELIMITERS, eviction),
      hasBlocks: tokens.includes(REPLAY_DELIMITERS.blockStart),
    };
  });
}

/** The settings that `memento generate --json` ran with. */
function recordedEviction(row: Row): Partial<EvictionSettings> {
  const recorded = field(row, "model.eviction");
  if (!isRow(recorded)) return {};
  const entries = Object.keys(evictionOptions).map((name) => [name, field(recorded, name)]);
  return z.object(evictionOptions).safeParse(Object.fromEntries(entries)).data ?? {};
}

function readResponses(row: Row, options: ReplaySettings): { texts: string[]; problem: string } {
  const { outputs, context } = findOutputs(row, options);
  const texts = outputs.map(joinOutput);
  const usesBlockColumns =
    !options.responseField && !texts.some((text) => text.includes(BLOCK_START)) && readBlockColumns(row);
  return {
    texts: usesBlockColumns ? [formatResponse(readMemento(row))] : texts,
    problem: readProblemText(row, context, options.problemField).problem,
  };
}

/** Puts thinking and answer from separate fields back together as the model wrote them. */
function joinOutput({ text = "", thinking, answer }: Output): string {
  if (thinking === undefined) return text;
  if (thinking.includes(THINK_END)) return thinking;
  return `${thinking.includes(THINK_START) ? "" : `${THINK_START}\n`}${thinking}${answer ? `\n${THINK_END}\n${answer}` : ""}`;
}
