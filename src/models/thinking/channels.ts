import { isQuoted } from "./mentions.js";

/** One message of a model's turn. `tool` is a tool call or its result, and `aside` is commentary for the user. */
export interface ChannelMessage {
  kind: "thinking" | "answer" | "aside" | "tool";
  text: string;
}

const raw = String.raw;
/** The header of a message in the chat format of gpt-oss (harmony), Muse, Inkling or Solar, with the end token before it. */
const HEADER = new RegExp(
  raw`(?:<\|(?:end|call|eom|end_message)\|>\s{0,2})?(?:${[
    raw`(?:<\|start\|>[^<\n]{0,100})?(?:<\|channel\|>[^<\n]{0,100}){1,2}(?:<\|constrain\|>[^<\n]{0,40})?<\|message\|>`,
    raw`(?:<\|start\|>[^<\n]{0,100}|^ ?to=[^<\s]{1,100}|^(?:analysis|final))<\|message\|>`,
    raw`(?:<\|message_model\|>[^<\n]{0,100})?<\|content_(?:thinking|text|invoke_tool_\w{1,9})\|>`,
    raw`(?:<\|begin\|>assistant|^)<\|(?:think|content)\|>`,
  ].join("|")})`,
  "g",
);
/** Harmony as it is decoded without special tokens: "analysisSix sevens are 42.assistantfinalIt is 42." */
const STRIPPED_HEADER = new RegExp(
  [
    raw`assistant(?:analysis|commentary)(?: to=[\w.-]{1,100}(?: ?(?:json|code))?)?`,
    raw`assistant to=[\w.-]{1,100}`,
    "assistantfinal",
    raw`^analysis(?=[^\sa-z:,.;_)-]|\s[A-Z][a-z])(?!\w{1,40} ?[=(])`,
    "^analysis(?=[^]*assistantfinal)",
    raw`^final(?=[A-Z][a-z']{0,20},? [a-z]|[\\\d]|\*\*)`,
  ].join("|"),
  "g",
);

/** Splits a turn that is written in channels, such as gpt-oss's, into its messages. Any other text gives undefined. */
export function channelMessages(turn: string): ChannelMessage[] | undefined {
  const start = turn.trimStart();
  // Some decoders put white space where a special token was.
  const text = /^analysis\s/.test(start) ? start.replace(/\sassistant\sfinal\s/, "assistantfinal") : start;
  const findHeaders = (pattern: RegExp): RegExpExecArray[] =>
    [...text.matchAll(pattern)].filter(({ 0: header, index }) => !isQuoted(text, index, index + header.length));
  const marked = findHeaders(HEADER);
  const headers = marked.length > 0 ? marked : findHeaders(STRIPPED_HEADER);
  if (headers.length === 0) return undefined;
  const messages = headers.map(({ 0: header, index }, at) => ({
    kind: messageKind(header),
    text: text.slice(index + header.length, headers[at + 1]?.index),
  }));
  // Text that was decoded together with its prompt starts with the prompt's messages, which are dropped.
  const lastPromptMessage = headers.findLastIndex(([header]) => /<\|start\|>(?:system|developer|user)</.test(header));
  if (lastPromptMessage !== -1)
    return lastPromptMessage + 1 < messages.length ? messages.slice(lastPromptMessage + 1) : undefined;
  // The first message's header may have been in the prompt.
  const lead = text.slice(0, headers[0].index);
  return lead.trim() === "" ? messages : [{ kind: "thinking", text: lead }, ...messages];
}

function messageKind(header: string): ChannelMessage["kind"] {
  if (/to=(?!(?:self|user|commentary)\b)|invoke_tool/.test(header)) return "tool";
  if (/analysis|to=self|think/.test(header)) return "thinking";
  return header.includes("commentary") ? "aside" : "answer";
}
