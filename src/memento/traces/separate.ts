import { RowError } from "../../support/errors.js";
import { excerpt } from "../../support/text.js";
import { BLOCK_START, findDelimiter, parseResponse } from "../format.js";
import { thinkingOfBlocks } from "./memento-shapes.js";
import type { Output, TraceOptions } from "./trace.js";

/** The closers of the first two count alone, since chat templates put the opener in the prompt. */
const TAGS: [open: string, close: string][] = [
  ["<think>", "</think>"],
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
  ["<thinking>", "</thinking>"],
  ["<reasoning>", "</reasoning>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
];
const ANSWER_TAGS = [
  ["<|begin_of_solution|>", "<|end_of_solution|>"],
  ["<answer>", "</answer>"],
];
const END_TOKEN = /(?:<\|im_end\|>|<\|endoftext\|>|<\|eot_id\|>|<｜end▁of▁sentence｜>)$/;

export const UNCLEAR_TEXT = "unclear_text";

export function tagsOf(text: string): [open: string, close: string] | undefined {
  const start = text.trimStart();
  return TAGS.find(([open]) => start.startsWith(open)) ?? TAGS.slice(0, 2).find(([, close]) => text.includes(close));
}

/** Parts a model's output into thinking, kept to the letter, and answer. Throws where that is not safe. */
export function separate(output: Output, options: TraceOptions): { thinking: string; answer: string } {
  if (output.isCutOff) throw cutOff("the row says that it stopped at the token limit");
  const text = output.thinking ?? output.text ?? "";
  const tags = tagsOf(text);
  const found = tags ? betweenTags(text, tags, output) : withoutTags(output, options);
  const { thinking } = found;
  const answer = unwrapped(found.answer || (output.answer ?? ""));

  if (thinking.trim() === "")
    throw new RowError("no_thinking", "Its thinking is empty, so there is nothing to cut into blocks.");
  for (const [part, content] of Object.entries({ thinking, answer })) {
    const stray = findDelimiter(content);
    if (stray)
      throw new RowError("stray_delimiter", `Its ${part} holds ${stray}, which would corrupt the row. Remove it.`);
  }
  if (!options.keepUnfinished && answerStopsShort(answer)) throw looksCutOff(answer, "--keep-unfinished");
  return { thinking, answer };
}

function betweenTags(
  text: string,
  [open, close]: [string, string],
  output: Output,
): { thinking: string; answer: string } {
  if (text.includes(BLOCK_START)) {
    const { blocks, answer, faults } = parseResponse(text);
    if (faults.length === 0) return { thinking: thinkingOfBlocks(blocks), answer };
  }
  const start = text.trimStart().startsWith(open) ? text.indexOf(open) + open.length : 0;
  const end = text.indexOf(close, start);
  if (end !== -1) return { thinking: text.slice(start, end), answer: text.slice(end + close.length).trim() };
  if (output.thinking === undefined || !output.answer) throw cutOff(`${open} is never closed`);
  return { thinking: text.slice(start), answer: "" };
}

function withoutTags(
  { text = "", thinking, answer }: Output,
  options: TraceOptions,
): { thinking: string; answer: string } {
  const whole = thinking ?? text;
  if (answer?.trim() || whole.trim() === "") return { thinking: whole, answer: "" };
  const isUnclear = thinking === undefined && options.untagged !== "thinking";
  const isUnfinished = !options.keepUnfinished && thinkingStopsShort(whole);
  if (isUnfinished && !(isUnclear && options.untagged === "skip")) {
    throw looksCutOff(whole, `${isUnclear ? "--untagged thinking " : ""}--keep-unfinished`);
  }
  if (!isUnclear) return { thinking: whole, answer: "" };
  const remedy = "Add --untagged thinking to take all of it as thinking, or --untagged skip to leave such rows out.";
  throw new RowError(
    UNCLEAR_TEXT,
    `It has no think tags, so it may be thinking, a plain answer, or cut off. ${remedy}`,
  );
}

function unwrapped(text: string): string {
  // Servers that part thinking from answer sometimes leave the closing tag with the answer.
  const answer = text
    .trim()
    .replace(/^(?:<\/think>\s*)+/, "")
    .replace(END_TOKEN, "")
    .trim();
  const [open, close] = ANSWER_TAGS.find(([tag]) => answer.startsWith(tag)) ?? [];
  if (!open) return answer;
  if (!answer.includes(close)) throw cutOff(`${open} is never closed`);
  return answer.slice(open.length).replace(close, "").trim();
}

function hasOpenFence(text: string): boolean {
  const fences = text.match(/```\w*/g) ?? [];
  return fences.length % 2 === 1 && !text.trimEnd().endsWith("```");
}

/** With no answer after it, thinking must end as a finished text does. */
function thinkingStopsShort(text: string): boolean {
  const end = text.trimEnd().slice(-200);
  const isClosed = /(?:[.!?。！？]["'”’)*_`$]{0,3}|```|\\\]|\$\$)$/.test(end) && !/\n[ \t]*\d+\.[ *]*$/.test(end);
  return (
    !isClosed && !/\\boxed\{.*\}.{0,20}$|(?:answer|答案)\W{0,3}(?:is|[:：=是为])\W*\w.{0,30}$|####.{1,30}$/is.test(end)
  );
}

/** Answers end in many ways, so only the plainest signs count. */
function answerStopsShort(answer: string): boolean {
  return (
    hasOpenFence(answer) || /(?:[a-z],|[，=]|\s(?:the|of|to|and|that|with|is)|\\boxed\{[^}]*)$/.test(answer.slice(-60))
  );
}

function cutOff(reason: string): RowError {
  return new RowError("cut_off", `It is cut off: ${reason}. Generate it again with a higher limit.`);
}

function looksCutOff(text: string, flags: string): RowError {
  return new RowError(
    "cut_off",
    `It looks cut off, ending "${excerpt(text.trimEnd().slice(-40))}". If it is whole, add ${flags}.`,
  );
}
