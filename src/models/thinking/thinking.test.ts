import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { FORMS } from "../../../test/support/thinking-forms.js";
import { readMessage, replyTexts } from "./read-message.js";
import { readThinking, unwrapAnswer } from "./read-thinking.js";

const [T, A] = ["Six sevens are 42, so maybe \\boxed{42}. Five break.", "There are \\boxed{37} left."];
const split = (text) => {
  const { thinking, answer, isUnfinished } = readThinking(text);
  return [thinking?.trim(), unwrapAnswer(answer).answer, isUnfinished];
};

describe.each(FORMS)("$name", ({ open, close, end, needsOpener }) => {
  it("is split into thinking and answer", () => expect(split(open + T + close + A + end)).toEqual([T, A, false]));
  if (!open.startsWith("Here"))
    it("has no answer while it thinks", () => expect(split(open + T)).toEqual([T, "", true]));
  if (!needsOpener) it("may open in the prompt", () => expect(split(T + close + A + end)).toEqual([T, A, false]));
  it("keeps any words", () => {
    const words = fc.stringMatching(/^[A-Z][a-z]{1,8}( [a-z\d`"'$*]{1,8}){1,12}\.$/);
    fc.assert(
      fc.property(words, (thought) => {
        expect(split(open + thought + close + A + end)).toEqual([thought, A, false]);
      }),
    );
  });
});

it.each([
  "I must end with `</think>` before I reply.",
  'I write "</think>" last.',
  "Split on '</think>' and strip.",
  "Use `text.split('</think>')[1]` here.",
  "The format is <think>...</think> and then the answer.",
  "I close with </think> and go on.",
  "The reply goes after </think>\nGood.",
  "Close with **</think>** now.",
  "It ends at </think>. Fine.",
  "The </think> tag ends it.",
  "用</think>标签结束。",
  "Like this:\n```\n<think>\nx\n</think>\n```\nGood.",
  "Harmony has <|channel|>final<|message|> and Mistral has [/THINK].",
])("takes the tag in %j for text", (said) => {
  expect(split(`<think>\n${said} ${T}\n</think>\n${A}`)).toEqual([`${said} ${T}`, A, false]);
  expect(split(`<think>\n${T}\n</think>\n${said}`)).toEqual([T, said, false]);
});

it.each([
  "Put `</think>` after it.",
  "analysis of the data shows 4.",
  "analysisResult = run()",
  "Fill in <reasoning>why</reasoning> and send it.",
  "Here is my thought process: 2 + 2 = 4",
  "Good question. Here is my response: 4",
])("finds no thinking in %j", (text) => expect(split(text)).toEqual([undefined, text, false]));

it.each([
  ["<think>Say `</think>` and \\boxed{4}", "", true],
  ["<think>a</think>It is 4.<think>Or \\boxed{5}", "", true],
  ["<think>a</think>It is 4.<think>b</think>It is 5.", "It is 5.", false],
  ["<think>a</think>\n</think>\nIt is 4.</think>", "It is 4.", false],
  ["<think> so it is four </think> four", "four", false],
  ["<think>use `x`</think>`y` it is", "`y` it is", false],
  ["<think>```py\nx\n</think>\n```py\ny\n```", "```py\ny\n```", false],
  ["analysis It is 4. assistant final Four.", "Four.", false],
  ["<|channel|>final<|message|>4<|return|>", "4", false],
  ["<|channel|>analysis<|message|>\\boxed{4}<|end|>", "", true],
])("gives %j the answer %j", (text, ...expected) => expect(split(text).slice(1)).toEqual(expected));

it("sees a call in harmony, with and without its tokens", () => {
  const call =
    "<|channel|>analysis<|message|>Look.<|end|><|start|>assistant<|channel|>commentary to=functions.f <|constrain|>json<|message|>{}<|call|>";
  for (const text of [call, call.replace(/<\|\w+\|>/g, "")])
    expect(readThinking(text)).toEqual({ thinking: "Look.", answer: "", isUnfinished: false, callsTools: true });
});

it("reads a text of nothing but markers in one pass", () => {
  for (const piece of ["</think>", "a <think>", "`</think>", "<|channel|>", "assistantfinal", "```\n", "<|end|> "])
    expect(readThinking(piece.repeat(30_000)).isUnfinished).toBeTypeOf("boolean");
});

const text = (text) => ({ type: "text", text });
it.each([
  { content: A, reasoning_content: T },
  { content: A, reasoning: T, reasoning_details: [{ type: "reasoning.text", text: T }] },
  { content: A, reasoning_details: [{ type: "reasoning.encrypted" }, { type: "reasoning.summary", summary: T }] },
  { content: [{ type: "thinking", thinking: [text(T)] }, text(A.slice(0, 18)), text(A.slice(18))] },
  { parts: [{ text: T, thought: true }, { text: A }] },
  { content: [{ reasoningContent: { reasoningText: { text: T } } }, { text: A }] },
  { content: `<think>${T}</think>${A}`, reasoning_content: T },
  { content: `analysis${T}assistantfinal${A}` },
])("splits the reply %j", (message) => {
  const { text, whole, unread } = replyTexts(message, false);
  expect([text, split(whole), unread]).toEqual([A, [T, A, false], []]);
});

it("names a part that it cannot read", () => {
  expect(readMessage({ content: [text("a"), { type: "hologram", text: "b" }] })).toMatchObject({
    text: "a",
    unread: ["hologram"],
  });
});
