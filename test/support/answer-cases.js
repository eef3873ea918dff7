import { createHash } from "node:crypto";
import { dataPath, readJsonl } from "./shared-data.js";

/** Rows whose label is plainly wrong, by file and line. The reasons are model-labelled. */
export const MISLABELLED = {
  "hardverify-math:54": "Called different, but it is the gold set in another order",
  "hardverify-math:193": "Called equal, but the exact answer is 2 more than the gold integer",
  "hardverify-math:197": "Called equal, but the two numbers differ by more than 1",
  "math-verify:29": "Called different, but the answer states the gold number, with line breaks inside the delimiters",
  "math-verify:30": "The same",
  "math-verify:229": "Called equal, but one is a sum and the other the difference of the same terms",
};

/** Rows that share a gold answer fall in one half, so that no problem is both tuned on and reported. */
export function assignSplit(gold) {
  return createHash("sha256").update(gold).digest()[0] % 2 === 0 ? "tuning" : "held-out";
}

/** The labelled pairs, and for each problem's gold answer a reply that boxes it and one that boxes the next other one. */
export function answerCases() {
  const rowsOf = (file) =>
    readJsonl(dataPath("answers", `${file}.jsonl`)).map((row, index) => ({ ...row, file, id: `${file}:${index + 1}` }));
  const problems = rowsOf("problems");
  const withoutName = (answer) => answer.replace(/^[a-z]=/, "");
  const made = problems.flatMap(({ answer: gold, file, id }, index) => {
    const other = [...problems.slice(index), ...problems].find(
      ({ answer }) => withoutName(answer) !== withoutName(gold),
    ).answer;
    return [gold, other].map((value) => ({
      file,
      id,
      gold,
      answer: `So we get $\\boxed{${value}}$.`,
      equivalent: value === gold,
    }));
  });
  return [...rowsOf("hardverify-math"), ...rowsOf("math-verify"), ...made].map((row) => ({
    ...row,
    half: assignSplit(row.gold),
  }));
}
