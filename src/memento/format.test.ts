import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { formatResponse, parseResponse } from "../index.js";

const MARKS = { "[": "<|block_start|>", "]": "<|block_end|>", "(": "<|summary_start|>", ")": "<|summary_end|>" };
const spelt = (short) => short.replace(/[[\]()]/g, (mark) => MARKS[mark]);

describe("the response format", () => {
  it("is the published layout", () => {
    const text = formatResponse({ blocks: [{ text: "a", summary: "b" }], answer: "c" });
    expect(text).toBe(spelt("<think>\n[a]\n(b)\n</think>\nc"));
  });

  it("reads back what it wrote, with the space around block text", () => {
    const filled = fc.string({ unit: "binary" }).filter((text) => text.trim() !== "");
    const block = fc.record({ text: filled.map((text) => ` ${text}\n\n`), summary: filled.map((text) => text.trim()) });
    fc.assert(
      fc.property(fc.array(block), filled, (blocks, answer) => {
        const response = { blocks, answer: answer.trim() };
        expect(parseResponse(formatResponse(response))).toEqual({ ...response, faults: [] });
      }),
    );
  });

  it.each(["<think>[a](b)</think>c", " <think> \r\n[a]\n\n( b\n)\t</think>\n\nc\n", "[a](b)</think>c"])(
    "reads %j",
    (text) => {
      expect(parseResponse(spelt(text))).toEqual({ blocks: [{ text: "a", summary: "b" }], answer: "c", faults: [] });
    },
  );

  it.each([
    ["<think>[a", ["cut_off"], [["a", ""]]],
    ["<think>[a](b", ["cut_off"], [["a", "b"]]],
    ["<think>[a](b)", ["cut_off"], [["a", "b"]]],
    ["<think>[a]</think>c", ["no_summary"], [["a", ""]]],
    ["<think>[a]( )</think>c", ["no_summary"], [["a", ""]]],
    [
      "<think>[a[b](s)</think>",
      ["no_summary"],
      [
        ["a", ""],
        ["b", "s"],
      ],
    ],
    ["<think>[](s)</think>", ["empty_block"], [["", "s"]]],
    ["<think>x[a](b)</think>", ["stray_text"], [["a", "b"]]],
    ["<think>[a](b))</think>", ["stray_delimiter"], [["a", "b"]]],
    ["<think>[a(b)</think>", ["stray_delimiter"], [["a", "b"]]],
    ["<think>[a](b)</think>c</think>", ["stray_delimiter"], [["a", "b"]]],
  ])("names the faults of %j and keeps its text", (text, kinds, pairs) => {
    const { faults, blocks } = parseResponse(spelt(text));
    expect(faults.map(({ kind }) => kind)).toEqual(kinds);
    expect(blocks.map((block) => [block.text, block.summary])).toEqual(pairs);
  });

  it("points at stray text", () => {
    const text = spelt("<think>[a](b)\n  oops</think>");
    expect(parseResponse(text).faults).toEqual([{ kind: "stray_text", offset: text.indexOf("oops") }]);
  });

  it("never throws, and reports no fault only for what it could have written", () => {
    const part = fc.constantFrom(...Object.values(MARKS), "<think>", "</think>", "x", " ", spelt("[a](b)"));
    const bare = (text) => text.replace(/\s|<think>/g, "");
    fc.assert(
      fc.property(fc.array(part), (parts) => {
        const text = parts.join("");
        const parsed = parseResponse(text);
        if (parsed.faults.length === 0) expect(bare(formatResponse(parsed))).toBe(bare(text));
        for (const { offset } of parsed.faults) expect(offset).toBeLessThanOrEqual(text.length);
      }),
      { numRuns: 3000 },
    );
  });
});
