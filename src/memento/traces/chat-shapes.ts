import { field, firstField, isRow, parseIfJson } from "../../datasets/rows.js";
import { readMessage } from "../../models/thinking/read-message.js";
import { readThinking } from "../../models/thinking/read-thinking.js";
import { RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import type { Output } from "./trace.js";

/** One message of a conversation, in a form common to all chat formats. */
export interface Turn {
  role: string;
  /** The message's text, including its tool calls and their results. */
  text: string;
  thinking: string;
  usesTools: boolean;
  /** The types of its parts that are not text. */
  unread: string[];
  isCutOff: boolean;
}

/** The problem that a model was asked. `unread` lists the types of its non-text parts, such as images. */
export interface ProblemText {
  problem: string;
  isMultiTurn: boolean;
  unread: string[];
}

const ROLES = new Map(Object.entries({ human: "user", gpt: "assistant", model: "assistant", developer: "system" }));
const TOOL_ROLE = /tool|function|observation|ipython/;
export const FINISH_REASON_FIELDS = ["finish_reason", "finish_reasons", "stop_reason", "done_reason"];
/** The finish reasons, over all APIs, that mean that a response was cut off. */
const CUT_OFF_REASONS =
  /^(?:length|max_(?:output_|new_)?tokens|model_length|model_context_window_exceeded|content_filter|abort)$/i;

export function isCutOffReason(reason: unknown): boolean {
  return CUT_OFF_REASONS.test(String(reason));
}

/** Parses an OpenAI or ShareGPT message list. Returns undefined for any other value. */
export function parseTurns(value: unknown): Turn[] | undefined {
  const list = parseIfJson(value);
  if (!Array.isArray(list)) return undefined;
  const hasRole = (item: unknown): boolean => firstField(item, ["role", "from"]) !== undefined;
  // The Responses API lists calls and results between the messages, with a type and no role.
  const isTurns = list.some(hasRole) && list.every((item) => hasRole(item) || field(item, "type"));
  return isTurns
    ? mergeThinkingTurns(list.map((item) => parseTurn(hasRole(item) ? item : itemToMessage(item))))
    : undefined;
}

/** Harmony and the Responses API put a turn's thinking in a message of its own. This merges it into the next one. */
function mergeThinkingTurns(turns: Turn[]): Turn[] {
  const joined: Turn[] = [];
  for (const turn of turns) {
    const last = joined.at(-1);
    if (turn.role === "assistant" && last?.role === "assistant" && last.text === "" && last.unread.length === 0)
      joined[joined.length - 1] = { ...turn, thinking: [last.thinking, turn.thinking].filter(Boolean).join("\n\n") };
    else joined.push(turn);
  }
  return joined;
}

function itemToMessage(item: unknown): object {
  return { role: String(field(item, "type")).endsWith("_output") ? "tool" : "assistant", content: [item] };
}

function parseTurn(message: unknown, finishReasonHolder: unknown = message): Turn {
  const role = String(firstField(message, ["role", "from"])?.value).toLowerCase();
  const { text, withTools, thinking, unread } = readMessage(message);
  return {
    role: ROLES.get(role) ?? role,
    text: withTools,
    thinking,
    usesTools: withTools !== text || TOOL_ROLE.test(role),
    unread,
    isCutOff: isCutOffReason(firstField(finishReasonHolder, FINISH_REASON_FIELDS)?.value),
  };
}

export function turnToOutput({ text, thinking, usesTools, unread, isCutOff }: Turn): Output {
  return { ...(thinking === "" ? { text } : { thinking, answer: text }), usesTools, unread, isCutOff };
}

/** Makes the problem: one user turn as it is, or a longer conversation as a transcript. System turns are left out. */
export function turnsToProblem(turns: Turn[]): ProblemText {
  const kept = turns.filter(({ role }) => role !== "system");
  const unread = kept.flatMap((turn) => turn.unread);
  if (kept.length <= 1) return { problem: kept[0]?.text ?? "", isMultiTurn: false, unread };
  const lines = kept.map(({ role, text }) => `${role}: ${role === "assistant" ? withoutThinking(text) : text}`);
  return { problem: lines.join("\n\n"), isMultiTurn: true, unread };
}

/** Drops an earlier turn's thinking, as chat templates do. A turn with more than thinking and answer stays whole. */
function withoutThinking(text: string): string {
  const { thinking, answer, callsTools, stray, isUnfinished } = readThinking(text);
  return thinking === undefined || callsTools || stray || isUnfinished ? text : answer;
}

/** Throws if a problem or a response has parts that are not text, since they would be lost silently. */
export function requireText(unread: readonly string[] | undefined, where: "problem" | "response"): void {
  if (!unread?.length) return;
  throw new RowError(
    "unknown_part",
    `Its ${where} has a part of the type "${excerpt(unread[0])}", and only text can be read. Put that part into words, or remove the row.`,
  );
}

/** Reads the outputs in a reply from OpenAI's two APIs, Gemini or Ollama, or in a bare list of parts. */
export function readReplyOutputs(value: unknown): Output[] | undefined {
  const choices = parseIfJson(firstField(value, ["choices", "candidates"])?.value);
  const messageIn = (choice: unknown): unknown => {
    const text = field(choice, "text");
    const content = field(choice, "content.parts") && field(choice, "content");
    return field(choice, "message") ?? content ?? (text && { content: text });
  };
  if (Array.isArray(choices) && choices.some(messageIn))
    return choices.map((choice) => turnToOutput(parseTurn(messageIn(choice), choice)));
  if (field(value, "message.role") === "assistant") return [turnToOutput(parseTurn(field(value, "message"), value))];

  const listed = parseIfJson(value);
  const items = Array.isArray(listed) ? listed : parseIfJson(field(value, "output"));
  const isOfType = (pattern: RegExp) => (item: unknown) => isRow(item) && pattern.test(String(item.type));
  if (!Array.isArray(items) || !items.some(isOfType(/^(?:reasoning|thinking|message)$/))) return undefined;
  const parts = items.flatMap((item) => (isOfType(/^message$/)(item) ? parseIfJson(field(item, "content")) : item));
  const output = turnToOutput(parseTurn({ content: parts }));
  const hasToolResults = items.some(isOfType(/_output$/));
  return [{ ...output, hasToolResults, isCutOff: field(value, "status") === "incomplete" }];
}
