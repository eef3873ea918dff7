import fc from "fast-check";
import { expect, it } from "vitest";
import { readChoice } from "./choice.js";

const OPTIONS = ["A. The maid", "B. The heiress", "C. A guard", "D. Nobody"];

it.each([
  ["b", "B"],
  [" (C). ", "C"],
  ["**D**", "D"],
  ["\\boxed{\\text{B}}", "B"],
  ["Ｂ", "B"],
  ["B. The heiress", "B"],
  ["B The heiress", "B"],
  ["C) A guard", "C"],
  ["a guard", "C"],
  ["B, because option A has no motive.", "B"],
  ["Because she hides the ring, the answer is (D).", "D"],
  ["The answer is clearly B", "B"],
  ["The answer is definitely B", "B"],
  ["Option A fails. Final answer: C", "C"],
  ["I choose B.", "B"],
  ["the answer is b", "B"],
  ["答案是：C。", "C"],
  ["选B", "B"],
  ["A is wrong, so B.", "B"],
  ["A is incorrect. The correct option is B.", "B"],
  ["Option A is wrong; B is right.", "B"],
  ["The answer is B. Answer A is wrong.", "B"],
  ["B because she hid it", "B"],
  ["A because she hid it", "A"],
  ["B 她藏了戒指", "B"],
  ["It's B.", "B"],
  ["B) A CEO", "B"],
  ["It must be the heiress (B).", "B"],
])("reads %j as %s", (text, letter) => {
  expect(readChoice(text, OPTIONS)).toBe(letter);
});

it.each([
  "Cannot tell.",
  "",
  "A man did it.",
  "The answer is a mystery.",
  "The answer is A man in black",
  "A or B",
  "The answer is not (A)",
  "I would not choose A",
  "The answer is B (or perhaps C)",
  "The answer is B, or it could be C",
  "A, B",
  "A B C D",
  "The answer is A or maybe C.",
  "答案是A或B",
  "(A) or (B)",
  "A. The maid B. The heiress C. A guard",
  "A\nB\nC",
  "Option A is good, and so is option B.",
])("finds no single choice in %j", (text) => {
  expect(readChoice(text, OPTIONS)).toBeUndefined();
});

it("gives a capital letter or nothing, for any text", () => {
  const words = fc.constantFrom("A", "b", "answer", "is", " ", "(", ")", ".", "or", "\n", "选", "\\boxed{", "}");
  fc.assert(
    fc.property(fc.array(words), (parts) => /^(?:[A-J]|undefined)$/.test(String(readChoice(parts.join(""))))),
    { numRuns: 500 },
  );
});
