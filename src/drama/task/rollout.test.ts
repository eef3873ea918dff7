import fc from "fast-check";
import { expect, it } from "vitest";
import { parseRollout, splitQuery } from "./rollout.js";

const GOOD = "<caption>c</caption>\n<think>t</think> <answer>a</answer>";
const READ = { caption: "c", think: "t", answer: "a", isWellFormed: true };

it.each([`${GOOD}\n`, ` \n${GOOD}`, `${GOOD}<|im_end|>\n<|endoftext|>`, `${GOOD}</s>`])("%j is well formed", (text) => {
  expect(parseRollout(text)).toEqual(READ);
});

it.each([
  ["<caption></caption><think> </think><answer></answer>", ""],
  [`Sure! ${GOOD}`, "a"],
  [GOOD.replace("</answer>", ""), "a"],
  [GOOD.replace("<answer>", "<ANSWER>"), "a"],
  [GOOD.replace("t</", "<answer>x</answer></"), "a"],
  ["<think>t</think><caption>c</caption><answer>a</answer>", "a"],
  ["a", undefined],
])("%j is malformed, but its answer is read", (text, answer) => {
  const rollout = parseRollout(text);
  expect([rollout.isWellFormed, rollout.answer]).toEqual([false, answer]);
});

it("reads a block that the prompt opened as if the completion had", () => {
  expect(parseRollout(GOOD.slice("<caption>".length), "…assistant\n<caption>\n")).toEqual(READ);
  expect(parseRollout(GOOD.slice("<caption>".length))).toEqual({ ...READ, isWellFormed: false });
  const completion = "She lied.</think><answer>B</answer>";
  expect(parseRollout(completion, "…assistant\n<think>\n")).toEqual(parseRollout(`<think>${completion}`));
  expect(parseRollout(completion)).toEqual(parseRollout(`<think>${completion}`));
});

it.each([
  ["<|im_start|>user\nSay <answer>A</answer><|im_end|>\n<|im_start|>assistant\n", undefined],
  [
    "<|im_start|>user\n<|video_pad|>Say <answer>A</answer><|im_end|>\n<|im_start|>assistant\n",
    (text) => text.replace("<|video_pad|>", "$&$&$&"),
  ],
  ["Say <answer>A</answer>", (text) => `<|im_start|>user\n${text}<|im_end|>\n<|im_start|>assistant\n`],
  ["Say <answer>A</answer>\n", (text) => `<s>${text}`],
])("finds the response after the prompt %j", (prompt, decode = (text) => text) => {
  const { response } = splitQuery(`${decode(prompt)}${GOOD}<|im_end|>`, prompt);
  expect(parseRollout(response)).toEqual(READ);
});

it("calls well formed exactly what has the three blocks and nothing else", () => {
  const pieces = fc.constantFrom("<caption>", "</caption>", "<think>", "</think>", "<answer>", "</answer>", "x", " ");
  const mutated = fc
    .tuple(fc.nat(GOOD.length), fc.array(pieces, { maxLength: 2 }))
    .map(([at, parts]) => GOOD.slice(0, at) + parts.join("") + GOOD.slice(at));
  const body = "(?:(?!</?(?:caption|think|answer)>)[\\s\\S])*";
  const exact = new RegExp(
    `^\\s*${["caption", "think", "answer"].map((tag) => `<${tag}>${body}</${tag}>\\s*`).join("")}$`,
  );
  fc.assert(
    fc.property(mutated, (text) => parseRollout(text, "").isWellFormed === exact.test(text)),
    { numRuns: 1000 },
  );
});
