import { readFileSync } from "node:fs";
import { builtinJudge } from "../../dist/drama/reward/judge/builtin-judge.js";
import { scoreAnswer } from "../../dist/drama/reward/judge/score-answer.js";

/** The model-labelled answers of `test/judge`. `half` is "tuning" or "held-out". */
export function judgeCases(half) {
  const text = readFileSync(new URL(`../judge/${half}.jsonl`, import.meta.url), "utf8");
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** Whether the built-in judge accepts an open-ended answer. It goes through the rules that come before every judge. */
export async function isAccepted({ question, reference, answer }, classifier) {
  const expected = { type: "OE", question, answer: reference, options: [] };
  return (await scoreAnswer(answer, expected, builtinJudge({ classifier }))).value === 1;
}
