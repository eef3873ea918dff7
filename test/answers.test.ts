import { execa } from "execa";
import { expect, it } from "vitest";
import { findAnswer } from "../dist/evaluation/answers/find-answer.js";
import { answersMatch } from "../dist/index.js";
import { answerCases, MISLABELLED } from "./support/answer-cases.js";
import { DATA } from "./support/shared-data.js";

const MATCH = JSON.stringify(new URL("../dist/evaluation/answers/match.js", import.meta.url).href);
/** Small enough to pass every limit on size, and slow: thousands of sines at hundreds of digits. */
const SLOW = String.raw`10^{200}+\sum_{k=1}^{4000}\sin(k)\ln(k)`;

async function printedBy(script: string): Promise<string> {
  return (await execa(process.execPath, ["--input-type=module", "-e", script], { timeout: 60_000 })).stdout;
}

it.each([
  ["Ten less three.\n#### 7", "She is left with **7 pens**.", true],
  ["$\\frac{\\sqrt{2}}{2}$", "So the answer is $1/\\sqrt2$.", true],
  ["\\boxed{042}", "The answer is 42.", true],
  ["The lines are parallel", "the lines are parallel.", true],
  ["3", "The answer is 3 or 4.", false],
  ["3/4", "The chance is 3/4, or 75%.", true],
  ["18", "The answer is 18!", true],
  ["120", "The answer is $5!$", true],
  ["600", "It takes 600 minutes (10 hours).", true],
  ["7", "x = 7 (since 3+4)", true],
  ["3", "**Answer:** 3 apples (out of 10)", true],
  ["5", "<think>the answer is 5", false],
  ["C", "Cannot tell.", false],
  ["", "", false],
  ["1", "process.exit(1)", false],
  [0.5, "1/2", true],
])("gold %j and answer %j match: %s", async (gold, answer, expected) => {
  expect(await answersMatch(gold as string, answer)).toBe(expected);
});

it("names an argument that is no answer", async () => {
  await expect(answersMatch("1", null as never)).rejects.toMatchObject({
    code: "bad_option",
    message: expect.stringContaining("answer as a string"),
  });
});

it("fails a slow comparison by name, and gets right the thousand that wait behind it", { tags: "stress" }, async () => {
  const slow = answersMatch("1", `\\boxed{${SLOW}}`).catch((error) => error);
  const others = Array.from({ length: 1000 }, (_, n) => answersMatch(`\\frac{${n}}{2}`, `${n + (n % 2)}/2`));
  expect(await slow).toMatchObject({ code: "comparison_failed", message: expect.stringContaining("2 attempts") });
  expect(await Promise.all(others)).toEqual(others.map((_, n) => n % 2 === 0));
});

it("reads a megabyte of any one thing within the time limit", async () => {
  const started = performance.now();
  for (const piece of ["{", "\\boxed{", "\\(", "$", "9", "1,", "1+", " ", "\n", "**", "answer is ", "####"]) {
    expect(await answersMatch("x", `a ${piece.repeat(1e6 / piece.length)} b`)).toBe(false);
  }
  expect(findAnswer(`${"\\boxed{".repeat(100_000)}2${"}".repeat(100_000)}`)).toContain("2");
  expect(performance.now() - started).toBeLessThan(30_000);
});

it("starts no thread for integers, keeps a program alive for a verdict, and then lets it end", async () => {
  const script = `
    import { compareAnswers } from ${MATCH};
    let threads = 0;
    process.on("worker", () => threads++);
    console.log(await compareAnswers("007", "7"), await compareAnswers("7", "-7"));
    await new Promise(setImmediate);
    console.log(threads);
    compareAnswers("1/2", "0.5").then((verdict) => console.log(verdict, threads));`;
  expect(await printedBy(script)).toBe("same different\n0\nsame 1");
});

it("works inside a worker thread", async () => {
  const inner = `import(${MATCH}).then(({ answersMatch }) => answersMatch("2x", "x+x")).then(console.log)`;
  const script = `import { Worker } from "node:worker_threads"; new Worker(${JSON.stringify(inner)}, { eval: true, execArgv: [] });`;
  expect(await printedBy(script)).toBe("true");
});

it.skipIf(!DATA)("keeps its error counts on the labelled answers", async () => {
  const cases = answerCases().filter(({ id }) => !(id in MISLABELLED));
  const verdicts = await Promise.all(cases.map(({ gold, answer }) => answersMatch(gold, answer)));
  const wrong = cases.filter(({ equivalent }, index) => verdicts[index] !== equivalent);
  expect(cases.length).toBeGreaterThan(800);
  expect(wrong.filter(({ equivalent }) => !equivalent).length).toBe(0);
  expect(wrong.filter(({ equivalent }) => equivalent).length).toBeLessThanOrEqual(23);
});
