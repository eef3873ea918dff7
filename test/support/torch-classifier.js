import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { PYTHON } from "./programs.js";

/** What Transformers makes of `pairs` in float32: their `ids` and `inferences`, and its time and memory. */
export async function classifyWithTorch(model, pairs, threads = 1) {
  const running = promisify(execFile)(PYTHON, ["bench/classify_peer.py", model, `${threads}`], { maxBuffer: 2 ** 26 });
  running.child.stdin.end(JSON.stringify(pairs));
  return JSON.parse((await running).stdout);
}

const probabilities = ({ entailment, contradiction }) => [entailment, contradiction, 1 - entailment - contradiction];
const labelOf = (values) => values.indexOf(Math.max(...values));

/** A pair's gap is the largest difference among its three probabilities. */
export function agreement(ours, theirs) {
  const both = ours.map((inference, index) => [inference, theirs[index]].map(probabilities));
  const gaps = both.map(([a, b]) => Math.max(...a.map((value, at) => Math.abs(value - b[at]))));
  return {
    equalLabels: both.filter(([a, b]) => labelOf(a) === labelOf(b)).length / both.length,
    meanGap: gaps.reduce((sum, gap) => sum + gap) / gaps.length,
    largestGap: Math.max(...gaps),
  };
}
