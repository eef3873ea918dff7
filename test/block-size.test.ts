import fc from "fast-check";
import { expect, it } from "vitest";
import { parseResponse } from "../dist/index.js";
import { findBoundedBlocks } from "../dist/memento/segment/block-size.js";
import { splitLongText } from "../dist/memento/text/split-long-text.js";
import { countTokens } from "../dist/models/tokenizer.js";
import { trace, workspace } from "./support/workspace.js";

const times = (count, piece) => Array.from({ length: count }, (_, n) => piece(n)).join("");
const code = (lines) => `\`\`\`python\n${times(lines, (n) => `total_${n} = weigh(crate_${n}) + ${n}\n`)}\`\`\``;
const blocksOf = async (thinking) => {
  const { rows } = await workspace().build([{ problem: "Count.", response: `<think>${thinking}</think>Done.` }]);
  return parseResponse(rows[0].response).blocks;
};

it.each([
  [
    "words with no punctuation",
    times(2000, (n) => `and then we count ${n % 7 ? "crates" : "jars"} so as to weigh them `),
  ],
  ["Chinese with no punctuation", "然后我们数一数箱子里的罐子再称重量".repeat(800)],
  ["one unbroken word", times(5000, (n) => (n * 7919).toString(36))],
  ["a huge block of code", `${trace(1).thinking}\n\n${code(1200)}\n\n${trace(2).thinking}`],
])("%s is cut into blocks of at most 4,000 tokens, each with a memento", async (_, thinking) => {
  const blocks = await blocksOf(thinking);
  expect(blocks.map(({ text }) => text).join("")).toBe(thinking);
  for (const { text, summary } of blocks) {
    expect(countTokens(text)).toBeLessThanOrEqual(4000);
    expect(summary.length).toBeGreaterThan(text.length / 30);
    expect(summary.length).toBeLessThanOrEqual(text.length / 4);
  }
});

it("keeps code whole where it fits a block", async () => {
  const blocks = await blocksOf(`${trace(1).thinking}\n\n${code(200)}\n\n${trace(2).thinking}`);
  expect(blocks.some(({ text }) => text.includes(code(200)))).toBe(true);
});

it("cuts a run into whole characters that join to it", () => {
  const run = fc.array(fc.tuple(fc.string({ unit: "grapheme", maxLength: 3 }), fc.nat(400)), { maxLength: 6 });
  fc.assert(
    fc.property(run, (pieces) => {
      const text = pieces.map(([piece, count]) => piece.repeat(count)).join("");
      const parts = splitLongText(text);
      return parts.join("") === text && parts.every((part) => part.isWellFormed());
    }),
  );
});

it("keeps every block within both sizes, whatever the scores", () => {
  const sentence = fc.tuple(fc.oneof(fc.integer({ min: 1, max: 60 }), fc.integer({ min: 1, max: 3600 })), fc.nat(3));
  fc.assert(
    fc.property(fc.array(sentence, { minLength: 1, maxLength: 60, size: "max" }), fc.nat(1), (sentences, lambda) => {
      const [tokens, scores] = [0, 1].map((at) => sentences.map((pair) => pair[at]));
      const blocks = findBoundedBlocks(tokens, scores, { lambda, minTokens: 200, meanTokens: [400, 2000] });
      expect(blocks.flatMap(([first, last]) => tokens.slice(first, last + 1))).toEqual(tokens);
      const sizes = blocks.map(([first, last]) => tokens.slice(first, last + 1).reduce((a, b) => a + b));
      expect(sizes.filter((size) => size > 4000 || (size < 200 && sizes.length > 1))).toEqual([]);
    }),
  );
});
