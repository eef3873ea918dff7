import { join } from "node:path";
import { buildMementos } from "../dist/index.js";
import { dataPath, readJsonl } from "../test/support/shared-data.js";
import { inScratchFolder } from "./scratch.js";

/** Rows built from the real traces, of `least` to `most` of the model's tokens: `count` of them, evenly spaced. */
export async function mementoRows(decoder, { count, least, most, ...options }) {
  const built = await inScratchFolder(async (out) => {
    await buildMementos({ input: dataPath("traces"), out, format: "jsonl", untagged: "thinking", ...options });
    return readJsonl(join(out, "data/train.jsonl"));
  });
  const fitting = [];
  for (const row of built) {
    const response = await decoder.model.vocabulary.tokenize(row.response, true);
    if (response.length >= most) continue;
    const prompt = await decoder.prompts.encode({ messages: [{ role: "user", content: row.problem }] });
    const length = prompt.tokens.length + response.length;
    if (length >= least && length < most) fitting.push({ row, prompt, response });
  }
  const taken = Math.min(count, fitting.length);
  console.log(`${taken} of the ${fitting.length} rows that have ${least} to ${most} tokens.`);
  return Array.from({ length: taken }, (_, index) => fitting[Math.floor(((index + 0.5) * fitting.length) / taken)]);
}
