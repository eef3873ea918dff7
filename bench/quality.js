// The built-in compressor beside keeping each block's tail, and the built-in scorer beside paragraph breaks.
import { join } from "node:path";
import { buildMementos, parseResponse } from "../dist/index.js";
import { countTokens } from "../dist/models/tokenizer.js";
import { boundaryQuality, labelledTraces } from "../test/support/boundary-quality.js";
import { reusedNumbersKept } from "../test/support/reused-numbers.js";
import { dataPath, readJsonl } from "../test/support/shared-data.js";
import { inScratchFolder } from "./scratch.js";

const rows = await inScratchFolder(async (out) => {
  const report = await buildMementos({ input: dataPath("traces"), out, format: "jsonl", untagged: "thinking" });
  console.log(report.rows, report.failed_by_cause);
  return readJsonl(join(out, "data/train.jsonl")).map(({ problem, response }) => ({
    problem,
    ...parseResponse(response),
  }));
});
const blocks = rows.flatMap((row) => row.blocks);
const METHODS = { "built-in": ({ summary }) => summary, "last quarter": ({ text }) => text.slice(-text.length / 4) };
const fixed = (value) => Number(value.toFixed(3));

const measure = (mementoOf) => {
  const shares = (size) => blocks.map((block) => size(mementoOf(block)) / size(block.text));
  const overall = (size) =>
    blocks.reduce((sum, block) => sum + size(mementoOf(block)), 0) /
    blocks.reduce((sum, { text }) => sum + size(text), 0);
  const chars = (text) => text.length;
  return {
    "reused numbers": fixed(reusedNumbersKept(rows, mementoOf)),
    "with single digits": fixed(reusedNumbersKept(rows, mementoOf, 1)),
    chars: fixed(overall(chars)),
    "chars, worst": fixed(Math.max(...shares(chars))),
    tokens: fixed(overall(countTokens)),
    "tokens, worst": fixed(Math.max(...shares(countTokens))),
  };
};
console.table(Object.fromEntries(Object.entries(METHODS).map(([name, mementoOf]) => [name, measure(mementoOf)])));

for (const half of ["tuning", "held-out"]) {
  console.log(`Changes of step, ${half} problems`);
  console.table(boundaryQuality(labelledTraces(half)));
}
