// Reasoning as text: the memento format, sentences, spans and facts.
import assert from "node:assert/strict";
import { mapTrace } from "../../../dist/memento/dataset/map-trace.js";
import { extractFacts } from "../../../dist/memento/facts/facts.js";
import { formatResponse, parseResponse } from "../../../dist/memento/format.js";
import { literalSpans } from "../../../dist/memento/text/spans.js";
import { splitSentences } from "../../../dist/memento/text/split-sentences.js";
import { DATA, realTraces } from "../../../test/support/shared-data.js";
import { examples, wordsInFiles, wordsInFoldersOf } from "../corpus.js";

const traces = [...examples("traces"), ...(DATA ? realTraces() : [])].map((row) => row.response ?? JSON.stringify(row));
const seeds = [
  "Let $x = \\frac{1}{2}$. Then:\n\n```python\ndef f(a_b):\n    return 1,000\n```\n\n\\[ y^2 = 3.50 \\]\n1. **Done** (e.g. 好。)",
  ...traces.map((text) => text.slice(text.length / 2, text.length / 2 + 700)),
];
const tokens = wordsInFoldersOf("dist/memento/text/spans.js");

export const parsers = [
  {
    name: "memento format",
    seeds: seeds.slice(0, 20).map((text) => {
      const block = { text: text.slice(0, 60), summary: "x = 12." };
      return formatResponse({ blocks: [block, block], answer: "12" });
    }),
    tokens: wordsInFiles("dist/memento/format.js"),
    run(text) {
      const { faults, ...response } = parseResponse(text);
      if (faults.length === 0) assert.deepEqual(parseResponse(formatResponse(response)), { ...response, faults });
      for (const { offset } of faults) assert(offset >= 0 && offset <= text.length, "a fault is outside the text");
      return faults;
    },
  },
  {
    name: "sentences and spans",
    seeds,
    tokens,
    run(text) {
      const sentences = splitSentences(text);
      assert(sentences.join("") === text && !sentences.includes(""), "the sentences do not join to the text");
      const spans = literalSpans(text);
      assert(
        spans.every(({ start, end }, at) => start >= (spans[at - 1]?.end ?? 0) && end > start && end <= text.length),
        "spans overlap",
      );
      return [sentences, spans];
    },
  },
  { name: "facts", seeds, tokens, run: (text) => [...extractFacts(text).stated.values()] },
  {
    name: "built-in mementos",
    seeds,
    tokens: [...tokens, ...wordsInFoldersOf("dist/memento/summarise/builtin/extract-memento.js")],
    patience: 2,
    async run(text) {
      const thinking = text.toWellFormed();
      if (thinking.trim() === "") return undefined;
      const trace = { problem: "Find x.", thinking, answer: "12" };
      const { blocks } = await mapTrace(trace, { segmentation: { lambda: 0.5, minTokens: 50 } });
      assert(
        blocks.every(({ summary }) => summary.trim() !== ""),
        "a memento is empty",
      );
      assert(
        blocks.every(({ summary }) => summary.isWellFormed()),
        "a memento has half a character",
      );
      return blocks.map(({ range }) => range);
    },
  },
];
