import { field, fieldKey, firstField, parseIfJson, type Row } from "../../datasets/rows.js";
import { endsMidClause, replyEndsAbruptly } from "../../evaluation/answers/endings.js";
import { lastBoxes } from "../../evaluation/answers/find/boxes.js";
import { isDoubted } from "../../evaluation/answers/find/retraction.js";
import type { Generation } from "../../jobs/calls/sampler.js";
import { withThinking } from "../../models/thinking/read-message.js";
import { readThinking } from "../../models/thinking/read-thinking.js";
import { RowError, rowFaultOrThrow } from "../../support/errors.js";
import { formatResponse } from "../format.js";
import { FINISH_REASON_FIELDS, requireText, type Turn } from "../traces/chat-shapes.js";
import { FIELDS } from "../traces/fields.js";
import { findOutputs, NO_TRACE } from "../traces/find-outputs.js";
import { isTextList, readAnswerColumn, readBlockColumns } from "../traces/memento-shapes.js";
import { scalarText } from "../traces/read-traces.js";
import type { Output } from "../traces/trace.js";
import { findGoldField, type ProblemFields } from "./problem.js";

/** Reads a row's saved responses, and the chat turns before them. A response whose request had failed is undefined. */
export function readSavedGenerations(
  row: Row,
  fields: ProblemFields & { responseField?: string },
): { generations: (Generation | undefined)[]; context?: Turn[] } {
  if (field(row, "verdict") === "failed") return { generations: [undefined] };
  const { filled, failedAt } = fillFailedResponses(withoutGold(row, fields), fields.responseField);
  const { outputs, context } = readOutputs(filled, fields.responseField);
  const reply = FIELDS.reply.map((path) => field(row, path)).find((value) => field(value, "choices")) ?? row;
  const givenText = [findGoldField(row, fields) ?? "", ...FIELDS.problem]
    .map((path) => scalarText(field(row, path)))
    .join("\n");
  const generations = outputs.map((output, index): Generation => {
    const readNumber = (path: string): number =>
      Number(field(reply, `choices.${index}.${path}`) ?? (outputs.length === 1 ? field(reply, path) : undefined));
    const readCacheSize = (name: string): number =>
      readNumber(`kv_cache.${name}`) || readNumber(`usage.kv_cache.${name}`);
    const tokens = { prompt: readNumber("usage.prompt_tokens"), completion: readNumber("usage.completion_tokens") };
    const cache = { peak: readCacheSize("peak_tokens"), area: readCacheSize("area_tokens") };
    requireText(output.unread, "response");
    const response = joinOutput(output);
    const hasFinishReason = [row, field(reply, `choices.${index}`)].some((object) =>
      firstField(object, FINISH_REASON_FIELDS),
    );
    return {
      response,
      isCutOff: output.isCutOff || (!hasFinishReason && looksCutOff(response, givenText)),
      tokens: tokens.prompt > 0 && tokens.completion >= 0 ? tokens : undefined,
      cache: cache.peak > 0 && cache.area > 0 ? cache : undefined,
    };
  });
  return { generations: generations.map((generation, at) => (failedAt.has(at) ? undefined : generation)), context };
}

/** Replaces each null response, which is a failed request, with "" so that the others can still be read. */
function fillFailedResponses(row: Row, fieldName: string | undefined): { filled: Row; failedAt: Set<number> } {
  const found = firstField(row, fieldName ? [fieldName] : [...FIELDS.response, ...FIELDS.prediction]);
  const name = Object.keys(row).find((key) => fieldKey(key) === fieldKey(found?.path ?? ""));
  const list = parseIfJson(found?.value);
  if (name === undefined || !Array.isArray(list)) return { filled: row, failedAt: new Set() };
  const failedAt = new Set([...list.keys()].filter((at) => list[at] === null));
  return { filled: failedAt.size > 0 ? { ...row, [name]: list.map((text) => text ?? "") } : row, failedAt };
}

/** Hides the gold fields, since the trace reader would take `answer` or `solution` for the model's reply. */
function withoutGold(row: Row, fields: ProblemFields & { responseField?: string }): Row {
  const hidden = [findGoldField(row, fields) ?? "", "solution", "answer", "final_answer"].map(fieldKey);
  const isKept = (name: string): boolean =>
    !hidden.includes(fieldKey(name)) || fieldKey(name) === fieldKey(fields.responseField ?? "");
  return Object.fromEntries(Object.entries(row).filter(([name]) => isKept(name)));
}

function readOutputs(row: Row, fieldName: string | undefined): { outputs: Output[]; context?: Turn[] } {
  const listed = fieldName || firstField(row, FIELDS.response) ? undefined : readBlockColumns(row);
  const { texts, summaries } = listed ?? {};
  if (texts && isTextList(summaries) && summaries.length === texts.length) {
    const blocks = texts.map((text, at) => ({ text, summary: summaries[at] }));
    return { outputs: [{ text: formatResponse({ blocks, answer: readAnswerColumn(row) }) }] };
  }
  const other = firstField(row, FIELDS.response) ? undefined : firstField(row, FIELDS.prediction)?.path;
  const responseField = fieldName ?? (firstField(row, FIELDS.thinking) ? undefined : other);
  try {
    return findOutputs(row, { responseField });
  } catch (error) {
    if (rowFaultOrThrow(error).cause !== NO_TRACE) throw error;
    const bare = parseIfJson(firstField(row, responseField ? [responseField] : FIELDS.response)?.value);
    if (typeof bare === "number" || typeof bare === "bigint") return { outputs: [{ text: String(bare) }] };
    // An empty response with a finish reason is what the model wrote. Without one, its request may have failed.
    const ending = field(row, "finish_reason");
    if (ending === "stop" || ending === "length") return { outputs: [{ text: "", isCutOff: ending === "length" }] };
    const names = (responseField ? [responseField] : FIELDS.response).map(fieldKey);
    throw new RowError(
      "no_response",
      Object.keys(row).some((name) => names.includes(fieldKey(name)))
        ? "Its response is empty, so its request may have failed, and it is left out. To score it 0, give it a finish_reason of stop."
        : "No response was found. Give --model to generate some, or name their field with --response-field.",
    );
  }
}

function joinOutput({ text, thinking, answer, isCutOff = false }: Output): string {
  const first = thinking ?? text ?? "";
  // A reasoning field with no reply field holds everything that the model wrote.
  if (answer === undefined && !(thinking && isCutOff)) return first;
  const reading = readThinking(first);
  if (reading.thinking === undefined || reading.isUnfinished)
    return withThinking(reading.thinking ?? first, answer ?? "", isCutOff);
  return !answer || first.endsWith(answer) ? first : `${first}\n${answer}`;
}

/** Guesses whether a response was cut off, for a row that has no finish reason. */
function looksCutOff(response: string, context: string): boolean {
  const { thinking, answer, isUnfinished } = readThinking(response);
  if (isUnfinished || replyEndsAbruptly(answer, `${context}\n${thinking ?? ""}`) || endsMidClause(answer)) return true;
  // Thinking has no tag if the prompt opened it. Such text was cut off if it doubts its last \boxed{} and ends mid-thought.
  const box = thinking === undefined ? lastBoxes(answer) : undefined;
  const unfinishedThought = /[a-z]{2} [a-z]+$|\b(?:Wait|Hmm+|[Ll]et me(?! know))\b[^.!?:=\n]*[.?]?$/;
  return box !== undefined && isDoubted(answer, box) && unfinishedThought.test(answer.slice(-200));
}
