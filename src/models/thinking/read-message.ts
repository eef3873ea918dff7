import { field, firstField, isRow, parseIfJson } from "../../datasets/rows.js";
import { readThinking } from "./read-thinking.js";

/** The content of a chat message, sorted by kind. */
interface MessageParts {
  /** Thinking from a field or part of its own. `text` may hold more thinking, in tags. */
  thinking: string;
  /** The text parts, joined with nothing added. */
  text: string;
  /** `text` with the tool calls and results kept in place, each as its own paragraph. */
  withTools: string;
  /** The types of the parts that hold something else, such as an image. */
  unread: string[];
}

type Part = { kind: "text" | "thinking" | "tool" | "unread"; text: string; isParagraph?: boolean };

const TEXT = /^(?:(?:input|output)_)?text$|^refusal$/;
const THINKING = /^(?:think|thinking|thought|reasoning(?:[._](?:text|summary|content))?|summary_text)$/;
const TOOL = /(?:^|[_-])(?:tool|function)[_-](?:use|call|result|response|call_output)$/;
/** The keys by which Gemini and Bedrock, whose parts have no type, mark a call or a result. */
const TOOL_KEYS = ["function_call", "function_response", "tool_use", "tool_result"];
/** Part types that hold no text: encrypted thinking, and step markers. */
const EMPTY = /^(?:redacted[_-](?:thinking|reasoning)|reasoning\.encrypted|step-start)$/;

/** Reads a message of OpenAI, Anthropic, Gemini, Mistral, OpenRouter, Ollama, harmony, ShareGPT or LLaMA-Factory. */
export function readMessage(message: unknown): MessageParts {
  const kind = field(message, "channel") === "analysis" ? "thinking" : "text";
  const content = parseParts(firstField(message, ["content", "value", "parts"])?.value, kind);
  // Ollama lists images beside the content.
  if (field(message, "images.0") !== undefined) content.push({ kind: "unread", text: "image" });
  const calls = [parseIfJson(field(message, "tool_calls")), field(message, "function_call")].flat().filter(Boolean);
  const parts = [...content, ...calls.map((call) => toolPart(field(call, "function") ?? call))];
  const joined = (list: Part[], kind: Part["kind"]): string =>
    list
      .filter((part) => part.kind === kind && part.text !== "")
      .map(({ text, isParagraph }, at) => (isParagraph && at > 0 ? `\n\n${text}` : text))
      .join("");
  // Servers give the same thinking under several names, so the first that has any is taken.
  const separateThinking = ["reasoning_content", "reasoning", "thinking", "reasoning_details", "thinking_blocks"]
    .map((name) => joined(parseParts(field(message, name), "thinking"), "thinking"))
    .find(Boolean);
  const visible = parts.filter(({ kind, text }) => (kind === "text" || kind === "tool") && text !== "");
  const startsLine = (at: number): boolean =>
    at > 0 && (visible[at].kind === "tool" || visible[at - 1].kind === "tool");
  return {
    thinking: separateThinking ?? joined(parts, "thinking"),
    text: joined(parts, "text"),
    withTools: visible.map(({ text }, at) => (startsLine(at) ? `\n\n${text}` : text)).join(""),
    unread: parts.flatMap(({ kind, text }) => (kind === "unread" ? [text] : [])),
  };
}

/**
 * The texts of a server's reply: `text` is the answer alone, and `whole` has the thinking too. `unread` lists the parts
 * that are in neither, such as images. A reply with any such part is incomplete.
 */
export function replyTexts(message: unknown, isCutOff: boolean): { text: string; whole: string; unread: string[] } {
  const { thinking, text, unread } = readMessage(message);
  return { text: readThinking(text).answer, whole: withThinking(thinking, text, isCutOff), unread };
}

/** Puts thinking that came in a separate field back before its answer, in think tags. */
export function withThinking(thinking: string, answer: string, isCutOff: boolean): string {
  // llama-server can send the thinking both in its own field and in the content.
  if (thinking === "" || readThinking(answer).thinking?.trim() === thinking.trim()) return answer;
  const opened = thinking.trimStart().startsWith("<think>") ? thinking : `<think>\n${thinking}`;
  return answer === "" && isCutOff ? opened : `${opened}\n</think>\n${answer}`;
}

/** Flattens message content of any API's shape into parts. `kind` is the kind that plain text gets. */
function parseParts(value: unknown, kind: "text" | "thinking"): Part[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return value.flatMap((part) => parseParts(part, kind));
  if (!isRow(value)) return [{ kind, text: String(value) }];
  const type = String(value.type ?? "").toLowerCase();
  const inner = value.text ?? value.value ?? value.thinking ?? value.think ?? value.reasoning ?? value.refusal;
  if (EMPTY.test(type)) return [];
  if (type === "reasoning" && inner === undefined) {
    // Each item of the Responses API is a paragraph, and so is each part of its summary.
    const content = parseParts(value.content, "thinking").map((part, at) => ({ ...part, isParagraph: at === 0 }));
    if (content.some(({ text }) => text !== "")) return content;
    return parseParts(value.summary, "thinking").map((part) => ({ ...part, isParagraph: true }));
  }
  if (THINKING.test(type) || value.thought === true)
    return parseParts(inner ?? value.content ?? value.summary, "thinking");
  if (TEXT.test(type) || (type === "" && typeof inner === "string")) return parseParts(inner ?? value.content, kind);
  const tool = TOOL.test(type) ? (inner ?? value) : firstField(value, TOOL_KEYS)?.value;
  if (tool !== undefined) return [toolPart(tool)];
  const reasoning = field(value, "reasoning_content.reasoning_text");
  if (reasoning !== undefined) return parseParts(reasoning, "thinking");
  return [{ kind: "unread", text: type || Object.keys(value).join(", ") }];
}

function toolPart(value: unknown): Part {
  if (typeof value === "string") return { kind: "tool", text: value };
  // Parquet adds the other parts' fields as nulls, and reads integers as bigints, which JSON cannot hold.
  const filled = isRow(value) ? Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null)) : value;
  return { kind: "tool", text: JSON.stringify(filled, (_, each) => (typeof each === "bigint" ? Number(each) : each)) };
}
