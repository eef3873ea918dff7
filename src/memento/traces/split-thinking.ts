import { endsAbruptly, endsMidClause, endsMidSentence } from "../../evaluation/answers/endings.js";
import { withoutTurnTokens } from "../../models/thinking/families.js";
import { isInSentence, isQuoted } from "../../models/thinking/mentions.js";
import { type ParsedTurn, readThinking, unwrapAnswer } from "../../models/thinking/read-thinking.js";
import { RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { BLOCK_START, escapeMentions, findDelimiter, parseResponse, THINK_END } from "../format.js";
import { requireText } from "./chat-shapes.js";
import { joinBlocks } from "./memento-shapes.js";
import type { Output, Trace } from "./trace.js";
import type { TraceOptions } from "./trace-options.js";

/** The error cause for a text with no think tags, which may be either thinking or an answer. */
export const UNCLEAR_TEXT = "unclear_text";

const SPECIAL_TOKEN = /<[|｜][\w▁:]{1,40}[|｜]?>|<\w{1,40}\|>/g;

type Parts = Pick<Trace, "thinking" | "answer">;

/** Splits a model's output into thinking and answer. Throws if the output is cut off or the split is ambiguous. */
export function splitThinking(given: Output, options: TraceOptions, problem: string): Parts {
  const output = undoFalseSplit(given);
  if (output.isCutOff) throw cutOffError("the row says that it stopped at the token limit, or was stopped");
  requireText(output.unread, "response");
  const text = output.thinking ?? output.text ?? "";
  const first = output.answer && output.thinking ? readField(text) : readThinking(text);
  // If the answer has its own field, this whole field is thinking, so a `</think>` inside a sentence is literal text.
  const parsed = output.answer && first.marker === THINK_END ? readThinking(`${text}\n${THINK_END}`) : first;
  if (output.hasToolResults || parsed.callsTools)
    throw new RowError(
      "agent_run",
      "Its last turn calls a tool in a way that one problem and one response cannot hold. Give it as messages that end with a turn of the model.",
    );
  const found =
    parsed.thinking === undefined ? splitUntagged(text, output, options) : splitAtMarkers(text, parsed, output);
  const thinking = escapeMentions(found.thinking);
  const answer = escapeMentions(stripAnswerTags(found.answer || readAnswerField(output, found.thinking)));

  if (thinking.trim() === "")
    throw new RowError("no_thinking", "Its thinking is empty, so there is nothing to cut into blocks.");
  for (const [part, content] of Object.entries({ thinking, answer })) {
    const stray = findDelimiter(content);
    if (stray) throw strayDelimiterError(part, stray);
  }
  const stopsShort = (): boolean =>
    endsAbruptly(answer, `${problem}\n${thinking}`) || endsMidClause(answer) || endsMidSentence(answer);
  if (!options.keepUnfinished && !output.usesTools && stopsShort()) throw looksCutOffError(answer, "--keep-unfinished");
  return { thinking, answer };
}

/** Parses a field that holds only thinking or only an answer. A tag such as <thinking> inside it is plain text. */
function readField(text: string): ParsedTurn {
  const parsed = readThinking(text);
  const isText = parsed.stray === parsed.marker && /^<(?!think>)[a-z]+>$/i.test(parsed.stray ?? "");
  return isText && !text.trimStart().startsWith(parsed.stray ?? "")
    ? { thinking: undefined, answer: withoutTurnTokens(text).trim(), isUnfinished: false }
    : parsed;
}

/** Undoes a server's split at a quoted `</think>`, which leaves more thinking and the real tag in the answer. */
function undoFalseSplit(output: Output): Output {
  const { thinking, answer } = output;
  if (!thinking || !answer?.includes(THINK_END)) return output;
  const text = thinking + THINK_END + answer;
  const wasQuoted = isQuoted(text, thinking.length, thinking.length + THINK_END.length);
  return wasQuoted ? { ...output, text, thinking: undefined, answer: undefined } : output;
}

function splitAtMarkers(text: string, parsed: ParsedTurn, output: Output): Parts {
  const { thinking = "", answer, isUnfinished, stray } = parsed;
  if (text.includes(BLOCK_START)) {
    const { blocks, answer, faults } = parseResponse(text);
    if (faults.length === 0) return { thinking: joinBlocks(blocks), answer };
  }
  // If the answer has a field of its own, the thinking needs no closing tag.
  if (isUnfinished && (output.thinking === undefined || !output.answer))
    throw cutOffError("its thinking is never closed");
  if (stray) throw strayDelimiterError("response", stray);
  return { thinking, answer };
}

/** Reads the separate answer field. Servers sometimes leave the closing tag, or a copy of the thinking, in it. */
function readAnswerField({ answer: reply = "" }: Output, knownThinking: string): string {
  const { thinking = "", answer, stray, isUnfinished, marker = "" } = readField(reply);
  if (isUnfinished) throw cutOffError("its answer opens more thinking, which is never closed");
  if (stray || !knownThinking.includes(thinking.trim())) throw strayDelimiterError("answer", stray ?? marker);
  return answer;
}

function splitUntagged(text: string, { thinking, answer, usesTools }: Output, options: TraceOptions): Parts {
  if (answer?.trim() || text.trim() === "") return { thinking: text, answer: "" };
  if (usesTools && options.untagged === "skip") throw unclearTextError();
  if (usesTools)
    throw new RowError("no_thinking", "Its last turn calls a tool, and has no thinking to cut into blocks.");
  const isUnclear = thinking === undefined && options.untagged !== "thinking";
  if (isUnclear && options.untagged === "skip") throw unclearTextError();
  if (thinking === undefined) requireNoMarker(readThinking(text).answer);
  if (!options.keepUnfinished && looksUnfinished(text))
    throw looksCutOffError(text, `${isUnclear ? "--untagged thinking " : ""}--keep-unfinished`);
  if (isUnclear) throw unclearTextError();
  return { thinking: text, answer: "" };
}

/** Throws if the end-of-thinking token is unknown or was stripped, since the answer would end up in a block. */
function requireNoMarker(text: string): void {
  if (/^thought\r?\n/.test(text))
    throw new RowError(
      "unknown_marker",
      "It was saved without the special token that ends its thinking. Generate it again with skip_special_tokens off.",
    );
  for (const { 0: token, index } of text.matchAll(SPECIAL_TOKEN)) {
    const end = index + token.length;
    if (findDelimiter(token) || isQuoted(text, index, end) || isInSentence(text, index, end)) continue;
    throw new RowError(
      "unknown_marker",
      `It holds ${token}, which no known model family uses to end its thinking. Put the thinking in think tags, or in a field of its own.`,
    );
  }
}

function stripAnswerTags(text: string): string {
  const { answer, unclosed } = unwrapAnswer(text);
  if (unclosed) throw cutOffError(`${unclosed} is never closed`);
  return answer;
}

/** Whether thinking that has no answer after it looks cut off. */
function looksUnfinished(text: string): boolean {
  const end = text.trimEnd().slice(-200);
  const isClosed = /(?:[.!?。！？]["'”’)*_`$]{0,3}|```|\\\]|\$\$)$/.test(end) && !/\n[ \t]*\d+\.[ *]*$/.test(end);
  const statesAnswer = /\\boxed\{.*\}.{0,20}$|(?:answer|答案)\W{0,3}(?:is|[:：=是为])\W*\w.{0,30}$|####.{1,30}$/is;
  return !isClosed && (!statesAnswer.test(end) || endsAbruptly(text) || endsMidClause(text));
}

function unclearTextError(): RowError {
  const remedy = "Add --untagged thinking to take all of it as thinking, or --untagged skip to leave such rows out.";
  return new RowError(
    UNCLEAR_TEXT,
    `It has no think tags, so it may be thinking, a plain answer, or cut off. ${remedy}`,
  );
}

function strayDelimiterError(part: string, delimiter: string): RowError {
  return new RowError("stray_delimiter", `Its ${part} holds ${delimiter}, which would corrupt the row. Remove it.`);
}

function cutOffError(reason: string): RowError {
  return new RowError("cut_off", `It is cut off: ${reason}. Generate it again with a higher limit.`);
}

function looksCutOffError(text: string, flags: string): RowError {
  return new RowError(
    "cut_off",
    `It looks cut off, ending "${excerpt(text.trimEnd().slice(-40))}". If it is whole, add ${flags}.`,
  );
}
