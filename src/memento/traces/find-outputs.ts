import { field, firstField, isRow, parseIfJson, type Row } from "../../datasets/rows.js";
import { marksThinking, readThinking } from "../../models/thinking/read-thinking.js";
import { RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { isPipelineRow } from "../microsoft/pipeline-results.js";
import {
  FINISH_REASON_FIELDS,
  isCutOffReason,
  parseTurns,
  readReplyOutputs,
  type Turn,
  turnToOutput,
} from "./chat-shapes.js";
import { FIELDS } from "./fields.js";
import { isTextList, joinParts, readAnswerColumn, readBlockColumns } from "./memento-shapes.js";
import type { Output } from "./trace.js";
import type { TraceOptions } from "./trace-options.js";

export const NO_TRACE = "no_trace";
/** A limit on the responses in one row, since the rest of the row is parsed again for each. */
const MAX_OUTPUTS = 1024;

export interface RowOutputs {
  outputs: Output[];
  /** The turns before the output, where the row is a conversation. */
  context?: Turn[];
  /** True if this row shape has no problem field, so that a missing problem is not a fault. */
  lacksProblem?: boolean;
}

/** Finds a row's model outputs: in the fields that the user names, or else by the first known row shape that fits. */
export function findOutputs(row: Row, options: TraceOptions): RowOutputs {
  const { responseField, thinkingField, answerField } = options;
  const read = (path: string, kind: "text" | "thinking", replyFields: readonly string[]): RowOutputs | undefined => {
    const texts = textsAt(row, path);
    const reply = firstField(row, answerField ? [answerField] : replyFields)?.value;
    // A reply such as ["a", "b"] is a list of replies only where the thinking is a list too.
    const replies = [Array.isArray(parseIfJson(field(row, path))) ? parseIfJson(reply) : reply].flat();
    const answerOf = (index: number): string | undefined =>
      replies.length === texts.length && ["string", "number", "bigint"].includes(typeof replies[index])
        ? String(replies[index])
        : undefined;
    return texts.length === 0
      ? undefined
      : { outputs: texts.map((text, index) => ({ [kind]: text, answer: answerOf(index) })) };
  };
  const asThinking = (path: string): RowOutputs | undefined =>
    read(path, "thinking", [...(responseField ? [responseField] : []), ...FIELDS.finalReply, ...FIELDS.otherReply]);
  const asResponse = (path: string): RowOutputs | undefined => read(path, "text", FIELDS.finalReply);

  let found: RowOutputs | undefined;
  if (thinkingField) found = asThinking(thinkingField);
  else if (responseField) found = readChatOrReply(field(row, responseField)) ?? asResponse(responseField);
  else {
    const isTagged = (path: string): boolean => textsAt(row, path).some(marksThinking);
    // A response field is preferred to a thinking field only if it has real thinking. A lone closing tag, misplaced tags
    // or a remainder that starts with a closing quote, left by a server that split at a quoted tag, do not count.
    const holdsThinking = (path: string): boolean =>
      textsAt(row, path).some((text) => {
        const { thinking, stray } = readThinking(text);
        return thinking?.trim() && !stray && !/^[`"'”][\s.,)]/.test(text);
      });
    const hasText = (path: string): boolean => textsAt(row, path).length > 0;
    // A field named `reasoning` may also hold a setting, such as "high".
    const isProse = (path: string): boolean => textsAt(row, path).some((text) => !/^[\w.-]{0,40}$/.test(text));
    const readFirst = (paths: readonly string[], test: typeof hasText, reader: typeof asResponse) => {
      const path = paths.find(test);
      return path === undefined ? undefined : reader(path);
    };
    const responses = [...FIELDS.response, ...FIELDS.prediction];
    const chat = [row, ...[...FIELDS.turns, ...FIELDS.reply].map((path) => field(row, path))]
      .map(readChatOrReply)
      .find(Boolean);
    const showsThinking = chat?.outputs.some(
      ({ text, thinking }) => thinking !== undefined || marksThinking(text ?? ""),
    );
    found =
      (showsThinking ? chat : undefined) ??
      readFirst(responses, holdsThinking, asResponse) ??
      readFirst(FIELDS.thinking, isProse, asThinking) ??
      readFirst(responses, isTagged, asResponse) ??
      readFirst(FIELDS.taggedOnly, isTagged, asResponse) ??
      chat ??
      readListedBlocks(row) ??
      readFirst(responses, hasText, asResponse);
  }
  if (!found) throw new RowError(NO_TRACE, describeMissingTrace(row, thinkingField ?? responseField));
  if (found.outputs.length > MAX_OUTPUTS)
    throw new RowError("too_large", `It has over ${MAX_OUTPUTS} responses, which is the limit. Split it into rows.`);
  markCutOff(row, found.outputs);
  return { lacksProblem: isPipelineRow(row), ...found };
}

/** Reads a conversation's last assistant turn, or the outputs of an API reply. */
function readChatOrReply(value: unknown): RowOutputs | undefined {
  const turns = parseTurns(isRow(value) && "role" in value && !("choices" in value) ? [value] : value) ?? [];
  const last = turns.findLastIndex(({ role }) => role === "assistant");
  // The output of the Responses API lists one turn's thinking and message as items of their own.
  const outputs = turns.some(({ role }) => role === "user") ? undefined : readReplyOutputs(value);
  if (outputs) return { outputs, lacksProblem: true };
  if (last === -1) return undefined;
  const hasToolResults = turns.slice(last + 1).some(({ usesTools }) => usesTools);
  return {
    outputs: [{ ...turnToOutput(turns[last]), hasToolResults }],
    context: last > 0 ? turns.slice(0, last) : undefined,
  };
}

function readListedBlocks(row: Row): RowOutputs | undefined {
  const texts = readBlockColumns(row)?.texts;
  return texts && { outputs: [{ thinking: joinParts(texts, "\n\n"), answer: readAnswerColumn(row) }] };
}

function textsAt(row: Row, path: string): string[] {
  const value = field(row, path);
  const list = parseIfJson(value);
  if (Array.isArray(list) && list.length > 0 && isTextList(list)) return list;
  return typeof value === "string" ? [value] : [];
}

function markCutOff(row: Row, outputs: Output[]): void {
  const at = (value: unknown, index: number): string => {
    const list = parseIfJson(value);
    return String(Array.isArray(list) ? list[index] : value).toLowerCase();
  };
  const reasons = firstField(row, FINISH_REASON_FIELDS)?.value;
  for (const [index, output] of outputs.entries()) {
    const isIncomplete = at(field(row, "is_reasoning_complete"), index) === "false";
    if (isIncomplete || isCutOffReason(at(reasons, index))) output.isCutOff = true;
  }
}

function describeMissingTrace(row: Row, named: string | undefined): string {
  const pythonList = Object.keys(row).find((name) => typeof row[name] === "string" && row[name].startsWith("[{'"));
  if (pythonList) return `"${excerpt(pythonList)}" holds a Python list, not JSON. Save the data as JSONL or Parquet.`;
  const filled = Object.keys(row).filter((name) => field(row, name) !== undefined);
  const present = `Its filled fields are: ${excerpt(filled.join(", "), 200) || "none"}.`;
  if (named) return `It has no text in "${named}". ${present}`;
  return `No reasoning was found. ${present} Name the one that holds it with --response-field or --thinking-field.`;
}
