import type { RowReview } from "../../../datasets/review/decisions.js";
import { field, type Row } from "../../../datasets/rows.js";
import { EvictionRule, type EvictionSettings } from "../../../memento/decode/eviction/eviction.js";
import { DEFAULT_EVICTION } from "../../../memento/decode/eviction/eviction-options.js";
import { CarryOver } from "../../../memento/facts/carry-over.js";
import { formatResponse, type MementoResponse } from "../../../memento/format.js";
import { replay } from "../../../memento/kv/replay.js";
import { REPLAY_DELIMITERS, toReplayTokens } from "../../../memento/kv/token-counter.js";
import { readMemento } from "../../../memento/rows/read-memento.js";
import { withEditedMementos } from "../../../memento/rows/review.js";
import { RUBRIC } from "../../../memento/summarise/model/replies.js";
import { isTextList, listField, parseBlockRanges } from "../../../memento/traces/memento-shapes.js";
import { scalarText } from "../../../memento/traces/read-traces.js";
import { countTokens } from "../../../models/tokenizer.js";
import type { CacheTimeline, ShownBlock, TraceDetail } from "./trace-detail.js";

/** The data for the page of one trace: its reasoning blocks and their mementos (summaries), with a reviewer's edits. */
export function describeTrace(row: Row, { edits }: RowReview): TraceDetail {
  const original = readMemento(row);
  const edited = withEditedMementos(original, edits);
  const detail = describeResponse(edited.problem, edited, formatResponse(edited), DEFAULT_EVICTION);
  const sentences = sentencesByBlock(row, original.blocks.length);
  const blocks = detail.blocks.map(
    (block, at): ShownBlock => ({
      ...block,
      original: block.memento === original.blocks[at].summary ? null : original.blocks[at].summary,
      sentences:
        sentences?.[at].map(({ text }) => text).join("") === block.text
          ? sentences[at].map(({ text, score }) => ({ length: text.length, score }))
          : null,
      judge: judgeVerdict(row, at, edited.scores[at]),
      rewrites: Number(listField(row, "rewrites")?.[at] ?? 0),
    }),
  );
  const tags = ["domain", "source", "difficulty", "compressor", "judge"].flatMap((name) => {
    const value = scalarText(field(row, name));
    return value === null ? [] : `${name}: ${value}`;
  });
  return { ...detail, blocks, tags };
}

/** Describes any response with blocks, from a dataset or a model. `text` is the response before parsing. */
export function describeResponse(
  problem: string,
  { blocks, answer }: MementoResponse,
  text: string,
  eviction: EvictionSettings,
): TraceDetail {
  const texts = blocks.map((block) => block.text);
  const factChecker = new CarryOver(problem, texts, answer);
  return {
    problem,
    answer,
    tags: [],
    blocks: blocks.map(({ text, summary }, at) => {
      const { missing, invented } = factChecker.check(at, summary);
      const facts = { lost: missing.map((fact) => fact.text), invented, reused: factChecker.required(at).length };
      return { text, memento: summary, ...facts, original: null, sentences: null, judge: null, rewrites: 0 };
    }),
    cache: cacheTimeline(countTokens(problem), toReplayTokens(text, { count: countTokens }), eviction),
  };
}

/** Simulates the KV cache over a response. `tokens` holds a `REPLAY_DELIMITERS` id for each delimiter, and otherwise 0. */
function cacheTimeline(promptTokens: number, tokens: Uint8Array, eviction: EvictionSettings): CacheTimeline {
  // The one span says that delimiters count throughout the response.
  const rule = new EvictionRule(REPLAY_DELIMITERS, eviction, [{ start: 0, end: Number.POSITIVE_INFINITY }]);
  const blocks: CacheTimeline["blocks"] = [];
  for (const [position, token] of tokens.entries()) {
    const open = blocks.at(-1);
    const step = position + 1;
    if (open && (token === REPLAY_DELIMITERS.blockEnd || token === REPLAY_DELIMITERS.blockStart))
      open.end = Math.min(open.end, step);
    if (open && (token === REPLAY_DELIMITERS.summaryEnd || token === REPLAY_DELIMITERS.blockStart))
      open.mementoEnd = Math.min(open.mementoEnd, step);
    if (token === REPLAY_DELIMITERS.blockStart)
      blocks.push({ start: position, end: tokens.length, mementoEnd: tokens.length, evictedAt: null });
    const span = rule.feed(token);
    const evicted = span && blocks.findLast(({ start }) => start <= span.start);
    if (evicted) evicted.evictedAt = step;
  }
  return { ...replay(promptTokens, tokens, REPLAY_DELIMITERS, eviction), blocks };
}

/** Groups sentences by block, each with its score as a place to end a block. Undefined if the row has no such scores. */
function sentencesByBlock(row: Row, blocks: number): { text: string; score: number | null }[][] | undefined {
  const [sentences, scores] = [listField(row, "sentences"), listField(row, "boundary_scores")];
  if (!isTextList(sentences) || !scores) return undefined;
  const ranges = parseBlockRanges(listField(row, "blocks") ?? [], sentences.length);
  if (ranges?.length !== blocks) return undefined;
  const scored = sentences.map((text, at) => ({ text, score: at < scores.length ? Number(scores[at]) : null }));
  return ranges.map(([first, last]) => scored.slice(first, last + 1));
}

function judgeVerdict(row: Row, block: number, score: number | undefined): ShownBlock["judge"] {
  if (score === undefined) return null;
  const at = listField(row, "judged_blocks")?.map(Number).indexOf(block) ?? block;
  const marks = listField(row, "judge_marks")?.[at];
  return {
    score,
    marks: Array.isArray(marks)
      ? Object.entries(RUBRIC).map(([name, maxMark], index) => ({ name, mark: Number(marks[index]), of: maxMark }))
      : [],
    feedback: String(listField(row, "judge_feedback")?.[at] ?? ""),
  };
}
