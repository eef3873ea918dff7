// Errors and time of answersMatch beside Math-Verify. MATH_VERIFY_PYTHON names a Python that has `math-verify`.
// It runs the tuning half, or with --held-out the other. --errors lists the rows that either gets wrong.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { answerCases, MISLABELLED } from "../test/support/answer-cases.js";

const { values: flags } = parseArgs({ options: { "held-out": { type: "boolean" }, errors: { type: "boolean" } } });
const python = process.env.MATH_VERIFY_PYTHON;
if (!python) throw new Error("Set MATH_VERIFY_PYTHON to a Python that has math-verify[antlr4_13_2].");
const half = flags["held-out"] ? "held-out" : "tuning";
const cases = answerCases().filter((row) => row.half === half);

async function ours() {
  const started = performance.now();
  const { answersMatch } = await import("../dist/index.js");
  await answersMatch("$x+2$", "$2+x$");
  const startUpMs = performance.now() - started;
  const results = [];
  for (const { gold, answer } of cases) {
    const before = performance.now();
    results.push({ verdict: await answersMatch(gold, answer), ms: performance.now() - before });
  }
  return { name: "answersMatch", startUpMs, results };
}

function peer() {
  const script = fileURLToPath(new URL("math_verify_peer.py", import.meta.url));
  return JSON.parse(execFileSync(python, [script], { input: JSON.stringify(cases), stdio: "pipe" }));
}

const errors = [];
const times = {};
for (const { name, startUpMs, results } of [await ours(), peer()]) {
  const rows = cases.map((row, index) => ({ ...row, ...results[index] }));
  const wrong = rows.filter(({ verdict, equivalent }) => verdict !== equivalent);
  for (const file of new Set(rows.map((row) => row.file))) {
    const count = (among, test) => among.filter((row) => row.file === file && test(row)).length;
    errors.push({
      checker: name,
      file,
      pairs: count(rows, () => true),
      "set aside": count(rows, ({ id }) => MISLABELLED[id]),
      "false accepts": count(wrong, ({ id, verdict }) => verdict && !MISLABELLED[id]),
      "false rejects": count(wrong, ({ id, verdict }) => !verdict && !MISLABELLED[id]),
      "accepts, all labels": count(wrong, ({ verdict }) => verdict),
      "rejects, all labels": count(wrong, ({ verdict }) => !verdict),
    });
  }
  // The pairs made from problems are mostly identical text or integers, and would flatter our time.
  const labelled = rows.filter(({ file }) => file !== "problems").map(({ ms }) => ms);
  const total = labelled.reduce((sum, ms) => sum + ms);
  times[name] = {
    pairs: labelled.length,
    "median ms": Number(labelled.sort((a, b) => a - b)[labelled.length >> 1].toFixed(2)),
    "total ms": Math.round(total),
    "with start-up": Math.round(total + startUpMs),
  };
  for (const { id, verdict, gold, answer } of flags.errors ? wrong : []) {
    console.log(name, verdict ? "accepts" : "rejects", id, JSON.stringify([gold.slice(-120), answer.slice(-120)]));
  }
}
console.log(`The ${half} half`);
console.table(errors);
console.table(times);
