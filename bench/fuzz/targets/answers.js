// Final answers: finding one in prose, reading its notation, and evaluating it.
import assert from "node:assert/strict";
import { createContext, Script } from "node:vm";
import { readChoice } from "../../../dist/evaluation/answers/choice.js";
import { compareBareAnswers } from "../../../dist/evaluation/answers/compare/verdict.js";
import { findAnswer } from "../../../dist/evaluation/answers/find-answer.js";
import { MAX_ANSWER_CHARS } from "../../../dist/evaluation/answers/limits.js";
import { findCode } from "../../../dist/memento/eval/code.js";
import { isLooping } from "../../../dist/memento/eval/looping.js";
import { realRows, wordsInFiles, wordsInFoldersOf } from "../corpus.js";

const pairs = [
  ...[
    "\\frac{1}{2}@0.5",
    "x \\in [1, 2) \\cup \\{3\\}@1 \\le x < 2",
    "2\\sqrt{3} \\pm i@\\sum_{k=1}^{3} k!",
    "5 km@5000 m",
  ],
  ...["math-verify", "hardverify-math"]
    .flatMap((name) => realRows(`answers/${name}.jsonl`, 300))
    .map(({ gold, answer }) => `${gold}@${answer}`),
];
const CPU_LIMIT_MS = 300;
const [script, context] = [new Script("compare()"), createContext()];
const isTimeout = (error) => error.code === "ERR_SCRIPT_EXECUTION_TIMEOUT";

/** In place of the comparison's thread, which would hide a throw. Its timer is the wall clock's, so a busy machine gets longer. */
function withinLimit(compare, timeout = CPU_LIMIT_MS) {
  const start = process.cpuUsage();
  try {
    return script.runInContext(Object.assign(context, { compare }), { timeout });
  } catch (error) {
    const wasStarved = process.cpuUsage(start).user < 300 * timeout;
    if (isTimeout(error) && wasStarved && timeout === CPU_LIMIT_MS) return withinLimit(compare, 10 * timeout);
    throw error;
  }
}

export const parsers = [
  {
    name: "finding an answer",
    tokens: [
      ...wordsInFiles("dist/evaluation/answers/find-answer.js"),
      ...wordsInFoldersOf("dist/evaluation/answers/find/statements.js"),
    ],
    seeds: pairs.flatMap((pair) => {
      const [gold, answer] = pair.split("@");
      return [
        `</think>So \\boxed{${gold}} or \\boxed{2}.`,
        `The final answer is **${answer}**.`,
        `We get ${answer}, in all.`,
      ];
    }),
    run: findAnswer,
  },
  {
    name: "choices",
    tokens: wordsInFiles("dist/evaluation/answers/choice.js"),
    seeds: ["The answer is (B), not A.", "C. Theo, because D is wrong", "答案是 A 或者 B", "\\boxed{\\text{D}}"],
    run: (text) => assert.match(readChoice(text, ["A. Mara", "B. Theo"]) ?? "A", /^[A-J]$/),
  },
  {
    name: "code and loops",
    tokens: wordsInFiles("dist/memento/eval/code.js"),
    seeds: ["Here:\n```python\nprint(1)\n```\n  ```\n  x = 1\n  ```"],
    run: (text) => [findCode(text), isLooping(text)],
  },
  {
    name: "notation and maths",
    seeds: pairs,
    longest: MAX_ANSWER_CHARS,
    patience: 3,
    tokens: [
      ...wordsInFiles("dist/evaluation/answers/units.js"),
      ...wordsInFoldersOf(
        "dist/evaluation/answers/notation/structure.js",
        "dist/evaluation/answers/maths/complex.js",
        "dist/evaluation/answers/compare/same-node.js",
      ),
    ],
    declares: isTimeout,
    run(text) {
      const [gold, found = "1"] = text.split("@");
      return withinLimit(() => compareBareAnswers(gold, found));
    },
  },
];
