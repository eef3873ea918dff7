import { field, firstField, isRow, structured } from "../../datasets/rows.js";
import type { Output } from "./trace.js";

export interface Turn {
  role: string;
  text: string;
  thinking: string;
}

const ROLES = new Map(Object.entries({ human: "user", gpt: "assistant", model: "assistant", developer: "system" }));

/** The turns of an OpenAI or ShareGPT message list; undefined for any other value. */
export function turnsOf(value: unknown): Turn[] | undefined {
  const list = structured(value);
  const isTurns = Array.isArray(list) && list.length > 0 && list.every((item) => firstField(item, ["role", "from"]));
  return isTurns ? list.map(turnOf) : undefined;
}

function turnOf(message: unknown): Turn {
  const role = String(firstField(message, ["role", "from"])?.value).toLowerCase();
  const content = firstField(message, ["content", "value"])?.value;
  const parts = Array.isArray(content) ? content : [content];
  const isThinking = (part: unknown): boolean => isRow(part) && (part.type === "reasoning" || part.type === "thinking");
  const calls = field(message, "tool_calls");
  const callText = Array.isArray(calls) ? calls.map((call) => jsonOf(field(call, "function") ?? call)) : [];
  const ownField = firstField(message, ["reasoning_content", "reasoning", "thinking"])?.value;
  return {
    role: ROLES.get(role) ?? role,
    text: textOf([...parts.filter((part) => !isThinking(part)), ...callText]),
    thinking: textOf(ownField ?? parts.filter(isThinking)),
  };
}

/** The text of a string, a typed part, or a list of either. */
function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.map(textOf).filter(Boolean).join("\n\n");
  return isRow(value) ? textOf(value.text ?? value.value ?? value.thinking) : "";
}

export function outputOfTurn({ text, thinking }: Turn): Output {
  return thinking === "" ? { text } : { thinking, answer: text };
}

/** What the model was asked: one user turn as it is, a longer exchange as a transcript. System turns are left out. */
export function problemOfTurns(turns: Turn[]): { problem: string; isMultiTurn: boolean } {
  const spoken = turns.filter(({ role }) => role !== "system");
  if (spoken.length <= 1) return { problem: spoken[0]?.text ?? "", isMultiTurn: false };
  const lines = spoken.map(
    ({ role, text }) => `${role}: ${role === "assistant" ? text.replace(/^[\s\S]*<\/think>\s*/, "") : text}`,
  );
  return { problem: lines.join("\n\n"), isMultiTurn: true };
}

/** The outputs of a chat completion or a Responses API object; undefined for any other value. */
export function outputsOfReply(value: unknown): Output[] | undefined {
  const choices = structured(field(value, "choices"));
  if (Array.isArray(choices) && choices.some((choice) => field(choice, "message") ?? field(choice, "text"))) {
    return choices.map((choice) => ({
      ...outputOfTurn(turnOf(field(choice, "message") ?? { content: field(choice, "text") })),
      isCutOff: field(choice, "finish_reason") === "length",
    }));
  }
  const items = structured(field(value, "output"));
  const ofType = (type: string): unknown[] =>
    Array.isArray(items) ? items.filter((item) => field(item, "type") === type) : [];
  if (ofType("reasoning").length + ofType("message").length === 0) return undefined;
  const thinking = textOf(
    ofType("reasoning").map((item) => textOf(field(item, "content")) || textOf(field(item, "summary"))),
  );
  const text = textOf(ofType("message").map((item) => field(item, "content")));
  return [
    { ...outputOfTurn({ role: "assistant", text, thinking }), isCutOff: field(value, "status") === "incomplete" },
  ];
}

/** Parquet's whole numbers are bigints, on which `JSON.stringify` throws. */
function jsonOf(value: unknown): string {
  return JSON.stringify(value, (_, part) => (typeof part === "bigint" ? Number(part) : part));
}
